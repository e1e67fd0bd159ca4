outputs_sources = files('../event_log.c', '../monitor.c', '../status.c', 'outputs.c')
outputs_needs = [dependency('libevent_extra'), dependency('threads')]
