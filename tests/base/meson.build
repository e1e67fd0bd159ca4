foreach name : [
  'address', 'address_list', 'changes', 'domain_list', 'range_map', 'range_set', 'text', 'url',
]
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      include_directories: test_includes,
      dependencies: [base, cmocka],
    ),
    suite: 'base',
    protocol: 'tap',
    env: test_environment,
  )
endforeach
