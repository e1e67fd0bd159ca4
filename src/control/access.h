/* Which users may use the control socket, and for what. */
#pragma once

#include "ipc/rpc_server.h"

struct tp_access {
	gid_t admin_group, reader_group; /* TP_NO_GROUP if the machine has no such group. */
};

enum tp_rpc_role tp_access_role(struct tp_access access, const struct tp_credentials *peer);

/* These ask the name service, which may take long: not for the loop. */
struct tp_access tp_access_from_config(const json_t *document);
gid_t tp_access_find_group(const char *name);
/* On the heap. The number, for a user without a name. */
char *tp_access_user_name(struct tp_caller caller);
