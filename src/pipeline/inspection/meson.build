pipeline_sources += files('inspection.c', 'inspectors.c', 'interject.c', 'ips.c', 'reading.c', 'visit.c')
