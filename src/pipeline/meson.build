pipeline_needs = [policy, ipc]
pipeline_sources = files(
  'daemon.c',
  'decide.c',
  'detour.c',
  'emit.c',
  'express.c',
  'first_packet.c',
  'host.c',
  'lifecycle.c',
  'pipeline.c',
  'queries.c',
  'replay.c',
  'replay_output.c',
  'report.c',
  'session_packet.c',
  'session_view.c',
  'slow.c',
  'snapshot.c',
  'steps.c',
  'ticket.c',
  'worker.c',
)
pipeline = declare_dependency(
  link_with: static_library('pipeline', pipeline_sources, dependencies: pipeline_needs),
  dependencies: pipeline_needs,
)
pipeline_main = files('main.c')
