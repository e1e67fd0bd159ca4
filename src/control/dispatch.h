/* Brings a call to its handler, if the caller may make it and its parameters fit. */
#pragma once

#include "ipc/rpc_server.h"

/* The table of methods.h as the server wants it, on the heap. Its context is the tp_control. */
struct tp_rpc_method *tp_dispatch_methods(void);
