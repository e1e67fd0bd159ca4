pipeline_sources += files('door.c', 'keeper.c', 'present.c', 'redirect.c')
