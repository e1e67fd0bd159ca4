/* Who is at the other end of a Unix socket, as the kernel saw it when they connected. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define TP_NO_USER ((uid_t)-1)
#define TP_NO_GROUP ((gid_t)-1)

struct tp_credentials {
	uid_t user;
	gid_t group;
	gid_t *other_groups;
	size_t other_group_count;
};

/* If the kernel does not say, the peer is no user and in no group. */
struct tp_credentials tp_credentials_of_peer(int fd);
void tp_credentials_clear(struct tp_credentials *credentials);

bool tp_credentials_in_group(const struct tp_credentials *credentials, gid_t group);
