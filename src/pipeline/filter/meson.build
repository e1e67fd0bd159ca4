pipeline_sources += files('../inspection/interject.c', 'inspector.c')
