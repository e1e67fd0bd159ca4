executable(
  'in-memory',
  ['main.c', 'script.c', 'station.c'],
  c_args: whole_args,
  dependencies: whole_dataplane,
)

executable('crypto-alone', 'crypto_alone.c', dependencies: dpdk)
