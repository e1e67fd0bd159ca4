# nDPI is asked for its names while building, so only the data plane has to link it.
ndpi = dependency('libndpi', include_type: 'system')
application_sources = [
  files('catalog.c'),
  custom_target(
    'application_table',
    command: executable('write_table', 'write_table.c', dependencies: ndpi),
    output: 'table.c',
    capture: true,
  ),
]
