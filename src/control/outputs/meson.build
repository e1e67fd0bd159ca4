outputs_sources = files(
  'endpoint.c',
  'event_file.c',
  'event_log.c',
  'exposition.c',
  'metrics.c',
  'monitor.c',
  'notify.c',
  'outputs.c',
  'recent_events.c',
  'samples.c',
  'status.c',
  'syslog.c',
  'tenant_file.c',
  'tenant_logs.c',
  '../web/http.c',
  '../web/tls.c',
)
outputs_needs = [dependency('libevent_extra'), dependency('libevent_openssl'), dependency('threads')]
