pipeline_sources += files(
  'allowance.c',
  'device.c',
  'flows.c',
  'frames.c',
  'identity.c',
  'inbound.c',
  'namespace.c',
  'outbound.c',
  'porter.c',
  'services.c',
  'state.c',
  'taps.c',
)
