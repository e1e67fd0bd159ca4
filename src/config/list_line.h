/* One line of a list of addresses, in the forms in which such lists are published. */
#pragma once

#include "base/range_set.h"

struct tp_list_entry {
	struct tp_range range;
	enum tp_family family;
};

enum tp_line_kind {
	TP_LINE_ENTRY,
	TP_LINE_BLANK, /* Also a comment, or a format's own notes. */
	TP_LINE_BAD,
};

enum tp_line_kind tp_list_line_parse(const char *line, struct tp_list_entry *entry);
/* An address, prefix or range with nothing after it. A prefix may have host bits set. */
bool tp_list_entry_parse(const char *text, struct tp_list_entry *entry);
/* The IPv4 prefix that one inside ::ffff:0:0/96 stands for, as in a list. Any other is unchanged.
 */
struct tp_prefix tp_prefix_unmapped(struct tp_prefix prefix);

struct tp_list_entry_text {
	char text[2 * sizeof(struct tp_address_text)];
};

/* As an address or a prefix if it is one. */
struct tp_list_entry_text tp_list_entry_text(struct tp_list_entry entry);
