/* Routing sockets in another network namespace. None of them blocks on reading. */
#pragma once

#include "base/error.h"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

enum {
	TP_NETLINK_BUFFER = 32768 /* The largest part of a dump. */
};

struct mnl_socket *tp_feed_socket_open(int namespace_fd, struct tp_error *error);
/* From now on it is told of routes, and of all that makes the kernel change them silently. */
bool tp_feed_socket_subscribe(struct mnl_socket *socket, struct tp_error *error);

/* The kernel acts on a request before the call returns. Returns 0, or the errno of its answer. */
int tp_feed_socket_ask(struct mnl_socket *socket, struct nlmsghdr *request);
/* Returns once the kernel has finished the changes that it has begun to announce. */
void tp_feed_socket_catch_up(struct mnl_socket *socket);
bool tp_feed_socket_request_routes(struct mnl_socket *socket);
