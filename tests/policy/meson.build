foreach name : ['classifier', 'list_index', 'nat', 'nat_ports', 'nat_proxy', 'shadow']
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      include_directories: test_includes,
      link_with: config_fixture,
      dependencies: [policy, cmocka],
    ),
    suite: 'policy',
    protocol: 'tap',
    env: test_environment,
    timeout: 120,
  )
endforeach
