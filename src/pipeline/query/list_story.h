/* What `explain` says about feeds, countries and blocks. */
#pragma once

#include "config/block_file.h"
#include "policy/lists.h"

/* Such as "192.0.2.1 is in feed/bad, country/DE", of the lists in `choice`, or with NULL of all.
 * Returns NULL if the address is in none of them. The caller frees the text. */
char *tp_memberships_text(const struct tp_lists *lists, const struct tp_list_choice *choice,
			  bool with_feeds, struct tp_address address);

/* Of the blocks that have the address, the one that ends last, or NULL. */
const struct tp_block *tp_longest_block(const struct tp_blocks *blocks, struct tp_address address);
