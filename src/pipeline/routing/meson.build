mnl = dependency('libmnl')
pipeline_needs += mnl
pipeline_sources += files('build.c', 'keeper.c', 'paths.c', 'reroute.c', 'routing.c')
pipeline_sources += files('feed.c', 'feed_message.c', 'feed_socket.c', 'feed_statics.c', 'feed_table.c')
