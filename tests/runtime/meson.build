# Each test, with its other sources.
foreach name, others : {'cards': ['card.c'], 'core_plan': [], 'lacp': [], 'topology': []}
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      others,
      include_directories: test_includes,
      dependencies: [runtime, cmocka],
    ),
    suite: ['runtime'] + (name in ['cards', 'lacp'] ? ['network'] : []),
    protocol: 'tap',
    env: test_environment,
    timeout: 120,
  )
endforeach
