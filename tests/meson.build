# Unit tests. Each folder tests the layer of the same name, as a suite of that name.
test_includes = include_directories('.')
test_environment = {'CMOCKA_MESSAGE_OUTPUT': 'TAP'}

layers = [
  'base', 'config', 'ipc', 'outputs', 'proto', 'runtime', 'net', 'flow', 'policy', 'inspect',
  'sync', 'pipeline',
]
foreach layer : layers
  subdir(layer)
endforeach
subdir('ike')
subdir('users')
if get_option('fuzz')
  subdir('fuzz')
endif
