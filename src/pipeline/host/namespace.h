/* A network namespace with a name, as `ip netns` has them, which one data plane holds at a time.
 *
 * Ownership: housekeeping, whose thread enters it for a moment to open what belongs there. */
#pragma once

#include "base/error.h"

struct tp_namespace {
	char *name;
	int fd;
	int lock;
	struct mnl_socket *netlink; /* For requests; it has joined no group. */
	bool is_new; /* Opening it has made it. */
};

/* Makes it if it is missing, and turns its forwarding off. A failure leaves nothing to close. */
bool tp_namespace_open(struct tp_namespace *space, const char *name, struct tp_error *error);
/* With `removes`, its name goes too. It then lasts for as long as a process is in it. */
void tp_namespace_close(struct tp_namespace *space, bool removes);

/* Each opens from inside, and gives -1 and errno as open(2) does. */
int tp_namespace_open_socket(const struct tp_namespace *space, int domain, int type);
int tp_namespace_open_file(const struct tp_namespace *space, const char *path, int flags);
