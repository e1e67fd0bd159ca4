/* What `explain` says about feeds and countries. */
#pragma once

#include "policy/lists.h"

/* Such as "192.0.2.1 is in feed/bad, country/DE", of the lists in `choice`, or with NULL of all.
 * Returns NULL if the address is in none of them. The caller frees the text. */
char *tp_memberships_text(const struct tp_lists *lists, const struct tp_list_choice *choice,
			  struct tp_address address);
