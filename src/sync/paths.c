#include "sync/paths.h"

#include "proto/wire.h"

#include <errno.h>
#include <netinet/ip.h>
#include <sched.h>
#include <unistd.h>

static union tp_path_end end_at(struct tp_address address, uint16_t port)
{
	union tp_path_end end = {0};

	if (address.family == TP_IPV4) {
		end.ipv4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
		tp_address_write(&end.ipv4.sin_addr, address);
	} else {
		end.ipv6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
		tp_address_write(&end.ipv6.sin6_addr, address);
	}
	return end;
}

static void set_option(int socket, int level, int name, int value)
{
	setsockopt(socket, level, name, &value, sizeof(value));
}

bool tp_paths_open(struct tp_paths *paths, const struct tp_cluster_config *cluster,
		   struct tp_error *error)
{
	for (unsigned path = 0; path < cluster->path_count; path++) {
		struct tp_address address = cluster->self->addresses[path];
		union tp_path_end own = end_at(address, cluster->port);
		int fd = socket(own.any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

		if (fd >= 0) {
			paths->sockets[paths->count++] = fd;
			set_option(fd, IPPROTO_IP, IP_FREEBIND, 1);
			/* They share a cable with the sessions, and must not queue behind them. */
			set_option(fd, IPPROTO_IP, IP_TOS, IPTOS_CLASS_CS6 | IPTOS_LOWDELAY);
		}
		if (fd < 0 || bind(fd, &own.any, sizeof(own)) != 0)
			return tp_fail(error, "cluster: cannot take heartbeats on %s port %u: %s",
				       tp_address_text(address).text, cluster->port,
				       strerror(errno));
		paths->peers[path] =
			end_at(tp_cluster_peer(cluster)->addresses[path], cluster->port);
	}
	return true;
}

void tp_paths_close(struct tp_paths *paths)
{
	while (paths->count > 0)
		close(paths->sockets[--paths->count]);
}

/* A failure is a path that is down, which the peer notices. */
void tp_paths_send(const struct tp_paths *paths,
		   const struct tp_sealed_ballot sealed[TP_CLUSTER_PATHS])
{
	for (unsigned path = 0; path < paths->count; path++)
		sendto(paths->sockets[path], sealed[path].bytes, sealed[path].size, 0,
		       &paths->peers[path].any, sizeof(paths->peers[path]));
}

void tp_run_in_real_time(void)
{
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
}
