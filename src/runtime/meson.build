numa = dependency('numa')
bonding = meson.get_compiler('c').find_library('rte_net_bond')
subdir('shield')
runtime_needs = [config, dpdk, bonding, libbpf, numa]
runtime_sources = shield_sources + files(
  'bundle/bundle.c',
  'bundle/lacp.c',
  'cores.c',
  'eal.c',
  'link.c',
  'memory.c',
  'objects.c',
  'pools.c',
  'port_setup.c',
  'port_state.c',
  'ports.c',
  'topology.c',
)
runtime = declare_dependency(
  link_with: static_library('runtime', runtime_sources, dependencies: runtime_needs, kwargs: on_demand),
  dependencies: runtime_needs,
)
