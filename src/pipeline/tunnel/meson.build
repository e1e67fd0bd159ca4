pipeline_sources += files(
  'ends.c',
  'inbound.c',
  'keeper.c',
  'manual.c',
  'outbound.c',
  'post.c',
  'replica.c',
  'sas.c',
  'service.c',
  'way.c',
)
