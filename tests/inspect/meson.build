# Each part adds its tests here: a name, and its sources.
inspect_tests = {'stream': files('test_stream.c')}
foreach part : ['protocol', 'rules', 'application', 'gateway']
  subdir(part)
endforeach

foreach name, sources : inspect_tests
  test(
    name,
    executable(
      'test_' + name,
      sources,
      include_directories: test_includes,
      link_with: config_fixture,
      dependencies: [inspect, cmocka],
    ),
    suite: 'inspect',
    protocol: 'tap',
    env: test_environment,
    timeout: 120,
  )
endforeach
