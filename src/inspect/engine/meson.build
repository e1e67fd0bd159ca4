inspect_sources += files()
