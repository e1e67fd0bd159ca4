idn2 = dependency('libidn2')
domain_sources = files('entry.c', 'feed.c', 'filter.c', 'line.c')
