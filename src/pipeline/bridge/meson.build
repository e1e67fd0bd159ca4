pipeline_sources += files('build.c', 'flood.c', 'member.c', 'notice.c', 'switch.c')
