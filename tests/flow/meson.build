foreach name : ['table', 'wheel', 'keeper']
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      include_directories: test_includes,
      dependencies: [flow, dependency('threads'), cmocka],
    ),
    suite: 'flow',
    protocol: 'tap',
    env: test_environment,
    timeout: 120,
  )
endforeach
