inspect_tests += {'identifier': files('test_identifier.c'), 'catalog': files('test_catalog.c')}
