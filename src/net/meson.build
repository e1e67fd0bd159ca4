net_needs = [proto, runtime]
net_sources = files(
  'hold.c',
  'interface.c',
  'neighbors.c',
  'reassembly.c',
  'routes.c',
)
net = declare_dependency(
  link_with: static_library('net', net_sources, dependencies: net_needs, kwargs: on_demand),
  dependencies: net_needs,
)
