#include "control/access.h"

#include "base/heap.h"
#include "base/number.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	ENTRY_BYTES = 16 << 10, /* Enough for a user, and for all but large groups. */
};

enum tp_rpc_role tp_access_role(struct tp_access access, const struct tp_credentials *peer)
{
	if (peer->caller.user == 0 || peer->caller.user == geteuid() ||
	    tp_credentials_in_group(peer, access.admin_group))
		return TP_RPC_ADMIN;
	return tp_credentials_in_group(peer, access.reader_group) ? TP_RPC_READER : TP_RPC_STRANGER;
}

/* As in chgrp, a number counts if no group has it as its name. */
gid_t tp_access_find_group(const char *name)
{
	struct group entry, *found = NULL;
	int cause = ERANGE;
	uint32_t number;

	for (size_t size = ENTRY_BYTES; cause == ERANGE; size *= 2) {
		char *strings = tp_allocate(size, 1);

		cause = getgrnam_r(name, &entry, strings, size, &found);
		free(strings);
	}
	if (found)
		return found->gr_gid;
	return tp_number_parse(name, strlen(name), UINT32_MAX, &number) ? number : TP_NO_GROUP;
}

static gid_t configured_group(const json_t *document, const char *key, const char *fallback)
{
	const json_t *name = json_object_get(json_object_get(document, "management"), key);

	return tp_access_find_group(json_is_string(name) ? json_string_value(name) : fallback);
}

struct tp_access tp_access_from_config(const json_t *document)
{
	return (struct tp_access){
		.admin_group = configured_group(document, "admin-group", "turnpike-admin"),
		.reader_group = configured_group(document, "reader-group", "turnpike"),
	};
}

char *tp_access_user_name(struct tp_caller caller)
{
	struct passwd entry, *found = NULL;
	char strings[ENTRY_BYTES];
	uid_t user = caller.user;

	if (caller.name[0] != '\0')
		return tp_format("%s", caller.name);
	getpwuid_r(user, &entry, strings, sizeof(strings), &found);
	return found ? tp_format("%s", found->pw_name) : tp_format("%u", user);
}
