pipeline_sources += files('keeper.c', 'mirror.c', 'moves.c')
