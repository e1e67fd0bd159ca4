maths = meson.get_compiler('c').find_library('m')
net_needs = [proto, runtime, maths]
net_sources = files(
  'cache.c',
  'hold.c',
  'interface.c',
  'learned.c',
  'neighbors.c',
  'reassembly.c',
  'route_pool.c',
  'router.c',
  'routes.c',
  'scheduler.c',
  'scheduler_terms.c',
  'stations.c',
)
net = declare_dependency(
  link_with: static_library('net', net_sources, dependencies: net_needs, kwargs: on_demand),
  dependencies: net_needs,
)
