pipeline_sources += files('mark.c', 'plan.c', 'shaper.c', 'treatment.c')
