inspect_sources += files(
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
