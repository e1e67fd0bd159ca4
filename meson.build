project(
  'turnpike',
  'c',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'optimization=3', 'warning_level=2'],
)

plugin_dir = get_option('libdir') / 'turnpike'

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DTP_VERSION="@0@"'.format(meson.project_version()),
  '-DTP_PLUGIN_DIR="@0@"'.format(plugin_dir),
  # Packets are read through many types, as they are in DPDK itself.
  '-fno-strict-aliasing',
  '-Wshadow',
  '-Wmissing-prototypes',
  '-fstack-protector-strong',
  language: 'c',
)

# A fuzzer is guided by the coverage of every library that it links.
if get_option('fuzz')
  add_project_arguments(
    '-fsanitize=fuzzer-no-link',
    '-fno-sanitize-recover=all',
    '-Wno-missing-field-initializers', # Unlike GCC, clang minds a partly positional initialiser.
    language: 'c',
  )
endif

includes = include_directories('src', 'include')
jansson = dependency('jansson')
libevent = dependency('libevent_core')
pcap = dependency('libpcap')
sodium = dependency('libsodium')
dpdk = dependency('libdpdk', include_type: 'system')
# The sanitizers bring their own allocator.
jemalloc = get_option('b_sanitize') == 'none' ? dependency('jemalloc') : declare_dependency()

# The data plane's layers are libraries only for the tests, so the package's build skips them.
on_demand = {'build_by_default': false}

subdir('console')

# One library for each layer, in the order in which they may include each other.
subdir('src/base')
subdir('src/config')
subdir('src/ipc')
subdir('src/control')
subdir('src/junos')
subdir('src/cli')
subdir('src/proto')
subdir('src/runtime')
subdir('src/net')
subdir('src/flow')
subdir('src/policy')
subdir('src/inspect')
subdir('src/vpn')
subdir('src/sync')
subdir('src/pipeline')

optimization = get_option('optimization')

# The data plane is optimised as a whole, because a packet's steps are spread over many files.
whole_args = [
  '-flto',
  '-DTP_FOR_EACH_PROCESSOR',
  '-DRTE_FORCE_INTRINSICS', # The compiler cannot see into DPDK's assembly, such as byte swaps.
  '-march=x86-64-v2', # What DPDK needs, but not tuned for a processor of 2008 as its flags are.
  '-mtune=generic',
  '-fno-tree-slp-vectorize', # Packing two words into a vector costs more than storing both.
]
whole_needs = [runtime_needs, ipc, mnl, pcap, maxminddb, inspect_libraries, vdev_bus, maths, jemalloc]
whole_dataplane = declare_dependency(
  link_with: static_library(
    'dataplane',
    [proto_sources, runtime_sources, net_sources, flow_sources, policy_sources],
    [inspect_sources, vpn_sources, sync_sources, pipeline_sources],
    c_args: whole_args,
    dependencies: whole_needs,
  ),
  link_args: [
    '-flto=auto',
    optimization == 'plain' ? [] : '-O' + optimization,
    '-Wa,-mbranches-within-32B-boundaries', # Skylake's family cannot cache code with others.
  ],
  dependencies: whole_needs,
)

# Built here so that the three programs land side by side.
executable(
  'turnpike-dp',
  pipeline_main,
  c_args: whole_args,
  dependencies: whole_dataplane,
  install: true,
)
executable('turnpiked', control_main, dependencies: [control, jemalloc], install: true)
turnpike = executable('turnpike', cli_main, dependencies: cli, install: true)

subdir('plugin')

doc_dir = get_option('datadir') / 'doc/turnpike'
install_data('README.md', install_dir: doc_dir)
install_subdir('docs', install_dir: doc_dir)
install_subdir('conf', install_dir: doc_dir / 'examples', strip_directory: true)

# What the templates in dist/ and man/ may name.
installation = {
  'bindir': get_option('prefix') / get_option('bindir'),
  'docdir': get_option('prefix') / doc_dir,
  'version': meson.project_version(),
}
subdir('dist')
subdir('man')

if get_option('benchmark')
  subdir('tools/benchmark/generator')
  subdir('tools/benchmark/in_memory')
endif

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
