inspect_sources += files('caches.c', 'heap.c', 'identifier.c', 'likeness.c')
