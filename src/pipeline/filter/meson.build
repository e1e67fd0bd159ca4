pipeline_sources += files('http.c', 'inspector.c', 'refusal.c', 'story.c', 'verdict.c', 'watch.c')
