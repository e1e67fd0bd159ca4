foreach name : ['reassembly', 'routes', 'learned', 'neighbors', 'hold']
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      include_directories: test_includes,
      link_with: [config_fixture, packet_samples],
      dependencies: [net, cmocka],
    ),
    suite: ['net'] + (name == 'learned' ? ['network'] : []),
    protocol: 'tap',
    env: test_environment,
    timeout: 120,
  )
endforeach
