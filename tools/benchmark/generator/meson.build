executable(
  'turnpike-generator',
  files(
    'crew.c',
    'exchange.c',
    'flood.c',
    'frame.c',
    'histogram.c',
    'honest.c',
    'main.c',
    'playback.c',
    'ports.c',
    'probe.c',
    'siege.c',
    'stream.c',
    'watch.c',
    'workload.c',
  ),
  # DPDK's flags would tune for a processor of 2008, which cannot prefetch for writing.
  c_args: ['-flto', '-mtune=generic', '-mprfchw'],
  link_args: ['-flto=auto', optimization == 'plain' ? [] : '-O' + optimization],
  dependencies: [dpdk, jansson],
)
