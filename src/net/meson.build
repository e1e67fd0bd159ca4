net_needs = [proto, runtime]
net_sources = files(
  'hold.c',
  'interface.c',
  'learned.c',
  'neighbors.c',
  'reassembly.c',
  'route_pool.c',
  'router.c',
  'routes.c',
  'stations.c',
)
net = declare_dependency(
  link_with: static_library('net', net_sources, dependencies: net_needs, kwargs: on_demand),
  dependencies: net_needs,
)
