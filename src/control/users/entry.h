/* The entries of the two books. Names in them are folded, and groups are in order.
 *
 *   sign-ins   address: [since, until, groups, user, source]
 *   accounts   user:    [last change, 0, groups, password hash] */
#pragma once

#include "control/cluster/shared_set.h"

static inline json_t *tp_entry_groups(const json_t *entry)
{
	return json_array_get(entry, 2);
}

static inline const char *tp_entry_user(const json_t *sign_in)
{
	return json_string_value(json_array_get(sign_in, 3));
}

static inline const char *tp_entry_source(const json_t *sign_in)
{
	return json_string_value(json_array_get(sign_in, 4));
}

static inline const char *tp_entry_hash(const json_t *account)
{
	return json_string_value(json_array_get(account, 3));
}
