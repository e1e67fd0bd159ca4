#include "ipc/credentials.h"

#include "base/heap.h"

#include <stdlib.h>
#include <sys/socket.h>

static void read_other_groups(int fd, struct tp_credentials *credentials)
{
	socklen_t size = 0;

	/* A call without room fails, and tells how much is needed. */
	if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) == 0 || size == 0)
		return;
	credentials->other_groups = tp_allocate(1, size);
	if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, credentials->other_groups, &size) == 0)
		credentials->other_group_count = size / sizeof(gid_t);
}

struct tp_credentials tp_credentials_of_peer(int fd)
{
	struct tp_credentials credentials = {.caller.user = TP_NO_USER, .group = TP_NO_GROUP};
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0) {
		credentials.caller.user = peer.uid;
		credentials.group = peer.gid;
		read_other_groups(fd, &credentials);
	}
	return credentials;
}

void tp_credentials_clear(struct tp_credentials *credentials)
{
	free(credentials->other_groups);
	*credentials = (struct tp_credentials){.caller.user = TP_NO_USER, .group = TP_NO_GROUP};
}

bool tp_credentials_in_group(const struct tp_credentials *credentials, gid_t group)
{
	bool is_member = credentials->group == group;

	for (size_t i = 0; i < credentials->other_group_count; i++)
		is_member = is_member || credentials->other_groups[i] == group;
	return is_member && group != TP_NO_GROUP;
}
