ike_request_sources = files('connection.c', 'vici.c')
pipeline_sources += ike_request_sources + files(
  'associations.c',
  'caller.c',
  'channel.c',
  'charon.c',
  'credentials.c',
  'ike.c',
  'loader.c',
  'reasons.c',
  'vici_client.c',
)
