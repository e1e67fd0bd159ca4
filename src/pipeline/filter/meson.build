pipeline_sources += files()
