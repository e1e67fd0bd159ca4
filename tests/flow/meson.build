foreach name : ['table', 'wheel', 'keeper', 'threads']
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

# ThreadSanitizer sees neither assembly nor fences, so DPDK is asked for locks and rings in plain C.
# It also cannot cope with every random address layout, hence setarch.
if get_option('b_sanitize') == 'none'
  sanitized = executable(
    'test_threads_sanitized',
    ['test_threads.c', flow_sources],
    c_args: [
      '-g', # The suppressions name functions that are inlined.
      '-fsanitize=thread',
      '-Wno-tsan',
      '-DRTE_FORCE_INTRINSICS',
      '-DRTE_USE_C11_MEM_MODEL',
    ],
    link_args: '-fsanitize=thread',
    include_directories: test_includes,
    dependencies: [flow_needs, dependency('threads'), cmocka],
  )
  test(
    'threads under ThreadSanitizer',
    find_program('setarch'),
    args: ['--addr-no-randomize', sanitized],
    suite: 'flow',
    protocol: 'tap',
    env: test_environment + {'TSAN_OPTIONS': 'halt_on_error=1'},
    timeout: 120,
  )
endif
