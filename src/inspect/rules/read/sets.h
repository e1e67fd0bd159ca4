/* The addresses and ports of a rule's header, and the variables that stand for them.
 *
 * A list is all that it names, or everything if it only negates, less all that it negates.
 * Ownership: the sets that come out belong to the storage. */
#pragma once

#include "config/model.h"
#include "inspect/rules/read/index.h"
#include "inspect/rules/storage.h"

enum tp_set_kind {
	TP_ADDRESS_SET,
	TP_PORT_SET,
	TP_SET_KINDS,
};

struct tp_sets {
	struct tp_rule_storage *storage;
	struct tp_set_variable *variables;
	size_t variable_count;
	struct tp_index by_variable, by_text[TP_SET_KINDS], by_ranges;
};

/* It fails for a wrong variable. Clear it either way, and keep `config` until then. */
bool tp_sets_start(struct tp_sets *sets, struct tp_rule_storage *storage,
		   const struct tp_ips_config *config, struct tp_error *error);
void tp_sets_clear(struct tp_sets *sets);

/* Each gives NULL for a set of everything. Equal sets of ports are one. */
bool tp_read_rule_addresses(struct tp_sets *sets, const char *text,
			    const struct tp_address_set **set, struct tp_error *error);
bool tp_read_rule_ports(struct tp_sets *sets, const char *text, const struct tp_range_set **set,
			struct tp_error *error);
/* Whether what tp_read_rule_addresses gave was written with a "!". */
bool tp_has_negation(const struct tp_address_set *set);
