/* The entries of the books. Names in them are folded, and groups are in order.
 *
 *   sign-ins   address: [since, until, groups, user, source]
 *   accounts   user:    [last change, 0, groups, password hash]
 *   tokens     name:    [since, until, [role], hash] */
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

static inline bool tp_entry_is_in(const json_t *entry, const json_t *group)
{
	const json_t *groups = tp_entry_groups(entry);

	for (size_t i = 0; i < json_array_size(groups); i++)
		if (json_equal(json_array_get(groups, i), group))
			return true;
	return false;
}
