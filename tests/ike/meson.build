# What speaks to charon needs no DPDK. tests/system has the rest of IKE.
test(
  'ike_requests',
  executable(
    'test_ike_requests',
    'test_requests.c',
    ike_request_sources,
    include_directories: test_includes,
    dependencies: [config, cmocka],
  ),
  suite: ['ike', 'ipsec'],
  protocol: 'tap',
  env: test_environment,
)
