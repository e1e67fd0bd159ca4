/* Who is at the other end of a Unix socket, as the kernel saw it when they connected; or whom the
 * console vouches for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define TP_NO_USER ((uid_t)-1)
#define TP_NO_GROUP ((gid_t)-1)

/* Whom the history and the log name. */
struct tp_caller {
	uid_t user;
	char name[160]; /* Empty for a user of this machine. */
};

struct tp_credentials {
	struct tp_caller caller;
	bool is_admin; /* Only for a caller with a name, who has no user and no group. */
	gid_t group;
	gid_t *other_groups;
	size_t other_group_count;
};

/* If the kernel does not say, the peer is no user and in no group. */
struct tp_credentials tp_credentials_of_peer(int fd);
void tp_credentials_clear(struct tp_credentials *credentials);

bool tp_credentials_in_group(const struct tp_credentials *credentials, gid_t group);
