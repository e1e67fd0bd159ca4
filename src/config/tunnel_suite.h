/* The algorithms that a tunnel names, for the two files that load it. */
#pragma once

#include "config/loader.h"

/* `legacy` is the tunnel's key that allows old algorithms. */
struct tp_suite_reader {
	const struct tp_node *legacy;
	struct tp_tunnel_config *tunnel;
};

/* Each keeps what `list` or `suite` has where the record names nothing. */
void tp_read_suite(struct tp_suite_reader reader, const struct tp_node *record,
		   struct tp_suite_config *suite);
void tp_read_groups(struct tp_suite_reader reader, const struct tp_node *record,
		    struct tp_algorithm_list *list);

/* Each loads that key of a tunnel whose ends have been loaded. */
void tp_load_ike(struct tp_loader *loader, const struct tp_node *node,
		 struct tp_suite_reader reader);
void tp_load_manual_keys(struct tp_loader *loader, const struct tp_node *node,
			 struct tp_suite_reader reader);
