pipeline_sources += files('choice.c', 'inspector.c')
