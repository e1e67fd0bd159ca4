policy_needs = [flow]
policy_sources = files(
  'classifier.c',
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
  link_with: static_library('policy', policy_sources, dependencies: policy_needs),
  dependencies: policy_needs,
)
