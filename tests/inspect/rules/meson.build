foreach part : ['book', 'buffers', 'flows', 'marks', 'payload']
  inspect_tests += {'rules_' + part: files('fixture.c', 'test_' + part + '.c')}
endforeach
