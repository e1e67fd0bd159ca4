foreach topic : ['settings', 'csv', 'portal', 'http']
  test(
    'users_' + topic,
    executable(
      'test_users_' + topic,
      'test_' + topic + '.c',
      include_directories: test_includes,
      link_with: config_fixture,
      dependencies: [control, cli, cmocka],
    ),
    suite: ['users', 'access'],
    protocol: 'tap',
    env: test_environment,
    timeout: 120,
  )
endforeach
