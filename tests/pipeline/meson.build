pipeline_fixture = static_library(
  'pipeline_fixture',
  'fixture.c',
  'gateway_scene.c',
  'packets.c',
  'pair.c',
  'receiver.c',
  'rule_file.c',
  'sites.c',
  'stations.c',
  'talk.c',
  include_directories: test_includes,
  dependencies: [pipeline, cmocka],
)

# The ring driver is linked, because only its own call makes a port of rings that a test holds.
ring_driver = meson.get_compiler('c').find_library('rte_net_ring')

of_pairs = ['relearning', 'replication', 'saved', 'standby']
of_networks = ['bridges', 'feed_table', 'host', 'link_mirror', 'routers', 'standby', 'tenants']

foreach name : [
  'access',
  'agreement',
  'applications',
  'bridges',
  'commit',
  'drops',
  'express',
  'feed_table',
  'filter',
  'fragments',
  'gateways',
  'gateways_sip',
  'host',
  'icmp',
  'intake',
  'ips',
  'ips_evasion',
  'ips_segments',
  'link_mirror',
  'lists',
  'mirror',
  'nat',
  'order',
  'overload',
  'relearning',
  'replication',
  'routers',
  'routing',
  'saved',
  'screens',
  'sessions',
  'shaping',
  'shares',
  'standby',
  'syn_cookies',
  'tcp',
  'tenants',
  'tunnels',
  'worker',
]
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      include_directories: test_includes,
      link_with: pipeline_fixture,
      dependencies: [pipeline, cmocka, ring_driver],
    ),
    suite: (['pipeline'] + (name in of_pairs ? ['ha'] : []) + (name in of_networks ? ['network'] : [])
    + (name == 'tunnels' ? ['ipsec'] : []) + (name in ['access', 'shaping'] ? ['access'] : [])),
    protocol: 'tap',
    env: test_environment,
    timeout: 120,
  )
endforeach
