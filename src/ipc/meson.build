ipc_needs = [base, jansson, libevent, dependency('threads')]
ipc = declare_dependency(
  link_with: static_library(
    'ipc',
    'credentials.c',
    'drops.c',
    'eve.c',
    'heap_usage.c',
    'json_text.c',
    'line_reader.c',
    'loop_worker.c',
    'rpc_client.c',
    'rpc_exchange.c',
    'rpc_server.c',
    'shared.c',
    'socket.c',
    'state_dir.c',
    'upload.c',
    include_directories: includes,
    dependencies: ipc_needs,
  ),
  include_directories: includes,
  dependencies: ipc_needs,
)
