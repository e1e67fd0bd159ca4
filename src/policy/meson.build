maxminddb = dependency('libmaxminddb')
policy_needs = [flow, maxminddb, sodium]
policy_sources = files(
  'classifier.c',
  'conditions.c',
  'country_file.c',
  'country_tree.c',
  'field_index.c',
  'interner.c',
  'list_index.c',
  'lists.c',
  'nat.c',
  'nat_ports.c',
  'nat_proxy.c',
  'people.c',
  'screen_cookie.c',
  'screen_quota.c',
  'screen_rates.c',
  'screen_spread.c',
  'screens.c',
  'shadow.c',
)
policy = declare_dependency(
  link_with: static_library('policy', policy_sources, dependencies: policy_needs, kwargs: on_demand),
  dependencies: policy_needs,
)
