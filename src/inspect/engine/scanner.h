/* One core's scratch memory for one ruleset. It is made off the packet cores. */
#pragma once

#include "inspect/engine/database.h"
#include "inspect/rules/match.h"

enum {
	TP_MATCHES_AT_ONCE = 64
};

struct tp_found {
	uint32_t rule;
	enum tp_direction direction;
};

struct tp_scanner {
	const struct tp_rule_book *book;
	hs_scratch_t *scratch;
	struct tp_matcher *matcher;
	/* Matches wait here, in the book's order, so that a pass comes before what it overrules. */
	struct tp_found found[TP_MATCHES_AT_ONCE];
	unsigned found_count;
	struct tp_buffer packet_leads; /* For the packet in hand. */

	struct tp_transformed *views;
	struct tp_budget budget; /* For those two. */
	uint64_t generation; /* Raise it whenever a field's bytes may have changed. */
};

/* NULL means that Hyperscan has refused. */
struct tp_scanner *tp_scanner_create(const struct tp_rule_book *book,
				     const struct tp_databases *databases);
void tp_scanner_destroy(struct tp_scanner *scanner);

/* Turns a field's bytes into the view's, which last until the next call for that view. False means
 * that there is no room. */
bool tp_scanner_view(struct tp_scanner *scanner, tp_view_id view, struct tp_bytes *bytes);
