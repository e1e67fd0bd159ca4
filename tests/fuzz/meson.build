# The fuzzers that tools/fuzz runs.
fuzzers = {
  'accounts': {'needs': cli},
  'config': {'sources': 'json_mutator.c', 'needs': config},
  'domains': {'needs': config},
  'gateways': {'needs': pipeline, 'fixture': pipeline_fixture},
  'inspection': {'needs': pipeline, 'fixture': pipeline_fixture},
  'junos': {'needs': junos},
  'lists': {'needs': policy},
  'packets': {'sources': 'capture.c', 'needs': [cli, pipeline], 'fixture': pipeline_fixture},
  'pipeline': {'sources': 'twins.c', 'needs': pipeline, 'fixture': pipeline_fixture},
  'protocols': {'sources': transcript_sources, 'needs': inspect},
  'rpc': {
    'sources': ['dataplane.c', 'json_mutator.c'],
    'needs': [control, pipeline],
    'fixture': pipeline_fixture,
  },
  'rules': {'sources': '../inspect/rules/fixture.c', 'needs': inspect},
  'tunnels': {'needs': pipeline, 'fixture': pipeline_fixture},
  'words': {'needs': [cli, control], 'link_args': '-Wl,--wrap=glob,--wrap=tp_rpc_wait_for_answer'},
}

foreach name, fuzzer : fuzzers
  executable(
    'fuzz_' + name,
    ['fuzz_' + name + '.c', 'input.c', fuzzer.get('sources', [])],
    include_directories: test_includes,
    link_with: fuzzer.get('fixture', []),
    link_args: ['-fsanitize=fuzzer', fuzzer.get('link_args', [])],
    dependencies: [fuzzer['needs'], cmocka],
  )
endforeach
