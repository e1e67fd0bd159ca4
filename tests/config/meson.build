config_fixture = static_library(
  'config_fixture',
  'fixture.c',
  include_directories: test_includes,
  dependencies: [config, cmocka],
)

foreach name : [
  'model', 'objects', 'problems', 'scale', 'files', 'reference', 'path', 'diff', 'feeds',
  'domains', 'xdp', 'inspection', 'cluster', 'network', 'tenants', 'bundles', 'taps', 'tunnels',
  'schedules',
]
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      include_directories: test_includes,
      link_with: config_fixture,
      dependencies: [config, cmocka],
    ),
    suite: [
      'config',
      name in ['network', 'tenants', 'bundles', 'taps'] ? 'network' : [],
      name == 'tunnels' ? 'ipsec' : [],
      name == 'schedules' ? 'access' : [],
    ],
    protocol: 'tap',
    env: test_environment,
    workdir: meson.project_source_root(),
    timeout: 120,
  )
endforeach
