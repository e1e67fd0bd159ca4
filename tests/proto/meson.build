packet_samples = static_library(
  'packet_samples',
  'samples.c',
  include_directories: test_includes,
  dependencies: [proto, runtime, cmocka],
)

foreach name : ['checksum', 'parse', 'rewrite', 'build']
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      include_directories: test_includes,
      link_with: packet_samples,
      dependencies: [proto, runtime, cmocka],
    ),
    suite: 'proto',
    protocol: 'tap',
    env: test_environment,
    timeout: 120,
  )
endforeach
