subdir('outputs')

control_needs = [config, ipc, outputs_needs, dependency('libcurl', version: '>= 7.87')]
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
    'lists/blocks.c',
    'lists/courier.c',
    'lists/download.c',
    'lists/feed_methods.c',
    'lists/feeds.c',
    'lists/source.c',
    'lists/update.c',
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
