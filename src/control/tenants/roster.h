/* What the loop needs to know of each tenant: who may act for it, and when its deadline is.
 *
 * Ownership: a worker makes it and hands it over. It never changes, and one free releases it. */
#pragma once

#include "base/limits.h"
#include "control/head.h"

struct tp_roster_entry {
	char name[TP_NAME_SIZE];
	struct tp_access access;
	time_t confirm_by; /* 0 if nothing waits. */
};

struct tp_roster {
	size_t count;
	struct tp_roster_entry entries[];
};

/* An invalid revision has no tenants. It asks the name service: not for the loop. */
struct tp_roster *tp_roster_read(const struct tp_head *head);

/* Each returns NULL if there is none. */
const struct tp_roster_entry *tp_roster_find(const struct tp_roster *roster, const char *name);
const struct tp_roster_entry *tp_roster_overdue(const struct tp_roster *roster);

/* In how many tenants the peer has rights by their groups. `last` gets one of them. */
size_t tp_roster_count_for(const struct tp_roster *roster, const struct tp_credentials *peer,
			   const struct tp_roster_entry **last);
