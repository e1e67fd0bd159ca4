inspect_tests += {}
