pipeline_sources += files(
  'arrival.c',
  'ftp.c',
  'inspector.c',
  'promise.c',
  'segment.c',
  'sip.c',
  'tftp.c',
)
