inspect_sources += files(
  'edits.c',
  'expectations.c',
  'ftp.c',
  'rewriter.c',
  'sdp.c',
  'sip.c',
  'sip_framer.c',
  'sip_message.c',
  'tftp.c',
)
