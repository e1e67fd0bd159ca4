hyperscan = dependency('libhs', include_type: 'system')
pcre2 = dependency('libpcre2-8')
crypto = dependency('libcrypto')
ndpi = dependency('libndpi', include_type: 'system')
inspect_libraries = [hyperscan, pcre2, crypto, ndpi, zlib, sodium]

inspect_sources = files('budget.c', 'stream.c')
foreach part : ['protocol', 'rules', 'engine', 'application', 'gateway']
  subdir(part)
endforeach
inspect_needs = [config, inspect_libraries]
inspect = declare_dependency(
  link_with: static_library('inspect', inspect_sources, dependencies: inspect_needs, kwargs: on_demand),
  dependencies: inspect_needs,
)
