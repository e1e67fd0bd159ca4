subdir('outputs')

control_needs = [config, ipc, outputs_needs]
control = declare_dependency(
  link_with: static_library(
    'control',
    'access.c',
    'change.c',
    'commit.c',
    'control.c',
    'dispatch.c',
    'head.c',
    'lane.c',
    'methods.c',
    'outcome.c',
    'parameters.c',
    'relay.c',
    'reports.c',
    'revisions.c',
    'watch.c',
    outputs_sources,
    dependencies: control_needs,
  ),
  dependencies: control_needs,
)
control_main = files('main.c')
