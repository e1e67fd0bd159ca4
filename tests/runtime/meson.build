foreach name : ['core_plan']
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      include_directories: test_includes,
      dependencies: [runtime, cmocka],
    ),
    suite: 'runtime',
    protocol: 'tap',
    env: test_environment,
    timeout: 120,
  )
endforeach
