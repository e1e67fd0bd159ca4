/* The rules of one configuration, read from its files. Off the packet cores only.
 *
 * Invariant: a rule is in the book whole or not at all. A book never changes once read. */
#pragma once

#include "base/error.h"
#include "config/model.h"
#include "inspect/rules/rule.h"

struct tp_rule_refusal {
	const char *file;
	unsigned line;
	uint32_t sid; /* 0 if it could not be read. */
	const char *reason;
};

struct tp_rule_book {
	/* In the order in which Suricata tries them: by action, then marks, priority and sid. */
	struct tp_rule *rules;
	struct tp_rule_refusal *refusals;
	size_t rule_count, refusal_count;
	size_t disabled_count; /* By the configuration. */
	size_t view_count;
	struct tp_rule_storage *storage;
};

/* Relative paths count from `folder`. It fails for a file that cannot be read and for a wrong
 * variable, not for a wrong rule. It keeps nothing of `config`. */
struct tp_rule_book *tp_rule_book_read(const struct tp_ips_config *config, const char *folder,
				       struct tp_error *error);
void tp_rule_book_free(struct tp_rule_book *book);

enum tp_field_name tp_view_field(const struct tp_rule_book *book, tp_view_id view);
/* The most bytes that the view can make of `size`. */
size_t tp_view_room(const struct tp_rule_book *book, tp_view_id view, size_t size);
/* Any core may call these three. `out` has that room. It returns how much of it was used. */
size_t tp_view_apply(const struct tp_rule_book *book, tp_view_id view, struct tp_bytes field,
		     uint8_t *out);
