ipc_fixture = static_library('ipc_fixture', 'fixture.c', dependencies: [ipc, cmocka])

foreach topic, layer : {
  'arguments': cli,
  'control': control,
  'drops': ipc,
  'eve': ipc,
  'peer_link': ipc,
  'rpc': ipc,
  'shared': ipc,
  'show': cli,
  'state_dir': ipc,
}
  test(
    topic,
    executable(
      'test_' + topic,
      'test_' + topic + '.c',
      include_directories: test_includes,
      link_with: ipc_fixture,
      dependencies: [layer, cmocka],
    ),
    suite: 'ipc',
    protocol: 'tap',
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
    workdir: meson.project_source_root(),
  )
endforeach
