transcript_sources = files('samples.c', 'transcript.c')
foreach name : ['cutting', 'dns', 'http_bodies', 'http_heads', 'quic', 'recognition', 'ssh', 'tls']
  inspect_tests += {'protocol_' + name: [files('test_' + name + '.c'), transcript_sources]}
endforeach
