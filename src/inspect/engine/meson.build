inspect_sources += files(
  'address_index.c',
  'database.c',
  'index.c',
  'message.c',
  'packet.c',
  'payload.c',
  'ruleset.c',
  'scanner.c',
  'sieve.c',
  'trial.c',
  'watch.c',
  'window.c',
)
