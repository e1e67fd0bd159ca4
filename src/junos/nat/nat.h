/* What the three kinds of NAT share. */
#pragma once

#include "junos/system.h"
#include "junos/values.h"

enum {
	TP_SRX_MOST_EXPANDED = 256 /* Rules that one may become. */
};

struct tp_srx_nat_rule {
	struct tp_srx_system *system;
	struct tp_srx_file *file;
	struct tp_srx_node *node, *match;
	json_t *rule; /* It starts with the zones of its set. */
	const char *wanted; /* Its name. */
};

/* Each returns why the rule cannot be carried over, or NULL. */
typedef const char *tp_srx_nat_translator(const struct tp_srx_nat_rule *rule);
tp_srx_nat_translator tp_srx_static_rule, tp_srx_destination_rule, tp_srx_source_rule;
const char *tp_srx_nat_addresses(const struct tp_srx_nat_rule *rule, const char *side);
/* All that a source or destination rule matches. */
tp_srx_nat_translator tp_srx_nat_match;

/* The literals for a list of ports, or NULL if there is none. */
json_t *tp_srx_nat_ports(struct tp_srx_file *file, const struct tp_srx_node *list);
/* Names `json`, which it takes over, and adds it to one of Turnpike's lists. */
void tp_srx_nat_add(const struct tp_srx_nat_rule *rule, const char *list, json_t *json);
/* Translates those of its kind that no rule has asked for. */
void tp_srx_source_pools(struct tp_srx_system *system);
