control_needs = [config, ipc]
control = declare_dependency(
  link_with: static_library(
    'control',
    'event_log.c',
    'methods.c',
    'monitor.c',
    'status.c',
    dependencies: control_needs,
  ),
  dependencies: control_needs,
)
control_main = files('main.c')
