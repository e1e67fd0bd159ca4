flow_needs = [net]
flow_sources = files(
  'ageing.c',
  'keeper.c',
  'relearn.c',
  'splice.c',
  'table.c',
  'tcp.c',
  'wheel.c',
)
flow = declare_dependency(
  link_with: static_library('flow', flow_sources, dependencies: flow_needs, kwargs: on_demand),
  dependencies: flow_needs,
)
