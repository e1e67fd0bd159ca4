/* Domains and URLs as people write them, and as lists of them are published. */
#pragma once

#include "base/domain_list.h"
#include "config/list_line.h"

/* A list while its lines are read. It starts zeroed. */
struct tp_domain_draft {
	struct tp_domain_list list;
	bool is_table;
};

/* Spells a domain or a URL as its entry. Returns NULL, or else why the text is neither. */
const char *tp_domain_entry_parse(struct tp_bytes text, struct tp_url *entry);
/* Adds what one line names, which in a hosts file can be several. */
enum tp_line_kind tp_domain_line_read(const char *line, struct tp_domain_draft *draft);
