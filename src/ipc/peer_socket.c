#include "ipc/peer_socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	LISTEN_BACKLOG = 16
};

union endpoint {
	struct sockaddr_in6 v6;
	struct sockaddr_in v4;
	struct sockaddr any;
};

static union endpoint endpoint_of(struct tp_address address, uint16_t port)
{
	union endpoint endpoint = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};

	if (address.family == TP_IPV4)
		endpoint.v4 = (struct sockaddr_in){.sin_family = AF_INET,
						   .sin_port = htons(port),
						   .sin_addr = {htonl((uint32_t)address.value)}};
	else
		for (unsigned i = 0; i < 16; i++)
			endpoint.v6.sin6_addr.s6_addr[i] =
				(uint8_t)(address.value >> (120 - 8 * i));
	return endpoint;
}

static struct tp_address address_of(const union endpoint *endpoint)
{
	struct tp_address address = {.family = TP_IPV6};

	if (endpoint->any.sa_family == AF_INET)
		return (struct tp_address){ntohl(endpoint->v4.sin_addr.s_addr), TP_IPV4};
	for (unsigned i = 0; i < 16; i++)
		address.value = address.value << 8 | endpoint->v6.sin6_addr.s6_addr[i];
	return address;
}

static int give_up(int socket)
{
	int cause = errno;

	close(socket);
	errno = cause;
	return -1;
}

static bool switch_on(int socket, int level, int option)
{
	return setsockopt(socket, level, option, &(int){1}, sizeof(int)) == 0;
}

/* Accepted sockets inherit the options. IP_FREEBIND serves both families. */
static int open_bound(struct tp_address own, uint16_t port)
{
	union endpoint local = endpoint_of(own, port);
	int fd = socket(local.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -1;
	if (!switch_on(fd, SOL_SOCKET, SO_REUSEADDR) || !switch_on(fd, IPPROTO_IP, IP_FREEBIND) ||
	    !switch_on(fd, IPPROTO_TCP, TCP_NODELAY) || bind(fd, &local.any, sizeof(local)) != 0)
		return give_up(fd);
	return fd;
}

int tp_peer_socket_listen(struct tp_address own, uint16_t port)
{
	int fd = open_bound(own, port);

	return fd < 0 || listen(fd, LISTEN_BACKLOG) == 0 ? fd : give_up(fd);
}

int tp_peer_socket_accept(int listener, struct tp_address *from)
{
	union endpoint remote = {0};
	socklen_t size = sizeof(remote);
	int fd = accept4(listener, &remote.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);

	*from = address_of(&remote);
	return fd;
}

int tp_peer_socket_dial(struct tp_address own, struct tp_address peer, uint16_t port)
{
	union endpoint remote = endpoint_of(peer, port);
	int fd = open_bound(own, 0);

	if (fd < 0 || connect(fd, &remote.any, sizeof(remote)) == 0 || errno == EINPROGRESS)
		return fd;
	return give_up(fd);
}
