foreach topic : ['events', 'notify', 'reports']
  test(
    topic,
    executable(
      'test_outputs_' + topic,
      'test_' + topic + '.c',
      include_directories: include_directories('../ipc'),
      link_with: ipc_fixture,
      dependencies: [control, cmocka],
    ),
    suite: 'outputs',
    protocol: 'tap',
    env: test_environment,
    timeout: 120,
  )
endforeach
