/* Turns the text of one rule after another into rules that belong to a storage. */
#pragma once

#include "inspect/rules/read/classes.h"
#include "inspect/rules/read/sets.h"

struct tp_rule_reader {
	struct tp_rule_storage *storage;
	struct tp_sets sets;
	struct tp_classes classes;
	struct tp_index keywords, regexes;
	unsigned suggestion_count;
};

/* Clear it even after a failure. */
bool tp_rule_reader_start(struct tp_rule_reader *reader, struct tp_rule_storage *storage,
			  const struct tp_ips_config *config, const char *folder,
			  struct tp_error *error);
void tp_rule_reader_clear(struct tp_rule_reader *reader);

/* It cuts `text` up. Even a refused rule has its sid and class, if they could be read. */
bool tp_read_rule(struct tp_rule_reader *reader, char *text, struct tp_rule *rule,
		  struct tp_error *error);
