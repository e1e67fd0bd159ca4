foreach topic : ['events', 'notify', 'reports', 'tenant_logs']
  test(
    topic,
    executable(
      'test_outputs_' + topic,
      'test_' + topic + '.c',
      include_directories: [test_includes, include_directories('../ipc')],
      link_with: ipc_fixture,
      dependencies: [control, cmocka],
    ),
    suite: ['outputs'] + (topic == 'tenant_logs' ? ['network'] : []),
    protocol: 'tap',
    env: test_environment,
    timeout: 120,
  )
endforeach
