domain_sources = files('filter.c')
