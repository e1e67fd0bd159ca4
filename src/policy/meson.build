maxminddb = dependency('libmaxminddb')
policy_needs = [flow, maxminddb]
policy_sources = files(
  'classifier.c',
  'country_file.c',
  'country_tree.c',
  'field_index.c',
  'interner.c',
  'list_index.c',
  'lists.c',
  'nat.c',
  'nat_ports.c',
  'nat_proxy.c',
  'shadow.c',
)
policy = declare_dependency(
  link_with: static_library('policy', policy_sources, dependencies: policy_needs, kwargs: on_demand),
  dependencies: policy_needs,
)
