inspect_sources += files('heap.c', 'identifier.c', 'likeness.c')
