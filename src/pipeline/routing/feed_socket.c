#include "pipeline/routing/feed_socket.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	BACKLOG_BYTES = 16 << 20, /* Some tens of thousands of messages. */
	LOOPBACK_IFINDEX = 1,
	SMALL_MESSAGE = 128,
};

static struct mnl_socket *open_here(struct tp_error *error)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_NONBLOCK | SOCK_CLOEXEC);
	int yes = 1;

	if (socket && mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID) == 0 &&
	    mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &yes, sizeof(yes)) == 0)
		return socket;
	tp_fail(error, "cannot open a routing socket: %s", strerror(errno));
	if (socket)
		mnl_socket_close(socket);
	return NULL;
}

struct mnl_socket *tp_feed_socket_open(int namespace_fd, struct tp_error *error)
{
	int home = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
	struct mnl_socket *socket = NULL;

	if (home >= 0 && setns(namespace_fd, CLONE_NEWNET) == 0) {
		socket = open_here(error);
		if (setns(home, CLONE_NEWNET) != 0) {
			tp_log("cannot leave a router's namespace: %s", strerror(errno));
			abort();
		}
	} else {
		tp_fail(error, "cannot enter the router's namespace: %s", strerror(errno));
	}
	if (home >= 0)
		close(home);
	return socket;
}

bool tp_feed_socket_subscribe(struct mnl_socket *socket, struct tp_error *error)
{
	int groups[] = {RTNLGRP_IPV4_ROUTE,  RTNLGRP_IPV6_ROUTE,  RTNLGRP_LINK,
			RTNLGRP_IPV4_IFADDR, RTNLGRP_IPV6_IFADDR, RTNLGRP_NEXTHOP};
	int fd = mnl_socket_get_fd(socket), size = BACKLOG_BYTES;

	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)) != 0)
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
	for (size_t i = 0; i < MNL_ARRAY_SIZE(groups); i++)
		if (mnl_socket_setsockopt(socket, NETLINK_ADD_MEMBERSHIP, &groups[i], sizeof(int)))
			return tp_fail(error, "cannot follow routes: %s", strerror(errno));
	return true;
}

int tp_feed_socket_ask(struct mnl_socket *socket, struct nlmsghdr *request)
{
	_Alignas(struct nlmsghdr) char answer[SMALL_MESSAGE];

	request->nlmsg_flags |= NLM_F_REQUEST | NLM_F_ACK;
	if (mnl_socket_sendto(socket, request, request->nlmsg_len) < 0)
		return errno;

	ssize_t size = mnl_socket_recvfrom(socket, answer, sizeof(answer));

	return size < 0 || mnl_cb_run(answer, (size_t)size, 0, 0, NULL, NULL) < 0 ? errno : 0;
}

/* The kernel announces the loss of a link or an address before it removes the routes, and a dump
 * takes no lock. A change of a link takes that lock, even if it changes nothing. */
void tp_feed_socket_catch_up(struct mnl_socket *socket)
{
	_Alignas(struct nlmsghdr) char buffer[SMALL_MESSAGE];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(request, sizeof(*link));

	request->nlmsg_type = RTM_SETLINK;
	link->ifi_index = LOOPBACK_IFINDEX;
	tp_feed_socket_ask(socket, request);
}

bool tp_feed_socket_request_routes(struct mnl_socket *socket)
{
	_Alignas(struct nlmsghdr) char buffer[SMALL_MESSAGE];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);

	request->nlmsg_type = RTM_GETROUTE;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	mnl_nlmsg_put_extra_header(request, sizeof(struct rtmsg));
	return mnl_socket_sendto(socket, request, request->nlmsg_len) >= 0;
}
