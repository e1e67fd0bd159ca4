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

struct tp_list_entry_text {
	char text[2 * sizeof(struct tp_address_text)];
};

/* As an address or a prefix if it is one. */
struct tp_list_entry_text tp_list_entry_text(struct tp_list_entry entry);
