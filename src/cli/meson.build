cli_needs = [config, ipc]
cli = declare_dependency(
  link_with: static_library(
    'cli',
    'arguments.c',
    'check.c',
    'child.c',
    'commands.c',
    'help.c',
    'query.c',
    'replay.c',
    'run.c',
    'show.c',
    'show_sessions.c',
    'status.c',
    'supervisor.c',
    'table.c',
    dependencies: cli_needs,
  ),
  dependencies: cli_needs,
)
cli_main = files('main.c')
