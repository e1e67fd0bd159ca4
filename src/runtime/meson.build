runtime_needs = [config, dpdk]
runtime_sources = files(
  'cores.c',
  'eal.c',
  'memory.c',
  'objects.c',
  'ports.c',
)
runtime = declare_dependency(
  link_with: static_library('runtime', runtime_sources, dependencies: runtime_needs),
  dependencies: runtime_needs,
)
