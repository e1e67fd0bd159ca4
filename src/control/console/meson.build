console_sources = [
  files('api.c', 'console.c', 'files.c', 'gate.c', 'pace.c', 'tokens.c'),
  custom_target(
    input: console_files,
    output: 'embedded.c',
    command: [find_program('python3'), files('../../../tools/embed.py'), '@INPUT@'],
    capture: true,
  ),
]
