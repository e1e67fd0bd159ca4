pipeline_sources += files('inspection.c', 'inspectors.c', 'ips.c', 'reading.c', 'visit.c')
