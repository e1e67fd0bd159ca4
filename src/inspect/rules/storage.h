/* The memory of one book. Its parts point at each other freely, and are all released together. */
#pragma once

#include "inspect/rules/regex.h"
#include "inspect/rules/view.h"

struct tp_rule_storage {
	struct tp_config_storage *blocks;
	uint8_t *room; /* What is left of the latest block. */
	size_t room_size;
	struct tp_regex **regexes;
	size_t regex_count, regex_capacity;
	struct tp_views views;
};

struct tp_rule_storage *tp_rule_storage_create(void);
void tp_rule_storage_destroy(struct tp_rule_storage *storage);

/* Copies, aligned to a word. */
void *tp_keep(struct tp_rule_storage *storage, const void *data, size_t size);
/* For what users will read: the copy is valid UTF-8. */
const char *tp_keep_text(struct tp_rule_storage *storage, const char *text);
/* Takes it over. */
void tp_keep_regex(struct tp_rule_storage *storage, struct tp_regex *regex);
