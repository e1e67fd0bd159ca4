pipeline_sources += files('inspector.c')
