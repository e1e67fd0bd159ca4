foreach name : ['beacon', 'election', 'record']
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      include_directories: test_includes,
      dependencies: [sync, cmocka],
    ),
    suite: ['sync', 'ha'],
    protocol: 'tap',
    env: test_environment,
    timeout: 120,
  )
endforeach
