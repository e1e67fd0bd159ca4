executable(
  'turnpike-generator',
  files(
    'crew.c',
    'exchange.c',
    'frame.c',
    'histogram.c',
    'main.c',
    'ports.c',
    'probe.c',
    'stream.c',
    'workload.c',
  ),
  # DPDK's flags would tune for a processor of 2008, which cannot prefetch for writing.
  c_args: ['-mtune=generic', '-mprfchw'],
  dependencies: [dpdk, jansson],
)
