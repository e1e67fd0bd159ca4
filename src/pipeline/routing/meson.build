pipeline_sources += files('build.c', 'keeper.c', 'paths.c', 'reroute.c', 'routing.c')
