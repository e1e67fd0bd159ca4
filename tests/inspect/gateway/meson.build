foreach part : ['edits', 'expectations', 'ftp', 'sip']
  inspect_tests += {'gateway_' + part: files('test_' + part + '.c')}
endforeach
