sync_needs = [flow, inspect, vpn, sodium, dependency('zlib'), dependency('threads')]
sync_sources = files(
  'beacon.c',
  'election.c',
  'paths.c',
  'record.c',
  'sa_record.c',
  'will.c',
)
sync = declare_dependency(
  link_with: static_library('sync', sync_sources, dependencies: sync_needs, kwargs: on_demand),
  dependencies: sync_needs,
)
