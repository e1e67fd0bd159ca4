/* A large set of domains and URLs, each spelled as a tp_url. A domain covers its subdomains. A URL
 * covers what lies at or below its path, on just its host.
 *
 * The entries lie one after another, and a table with a keyed hash points at them. So asking for
 * one costs a cache miss, and another if it is there, and the answer is exact.
 *
 * Ownership: whoever fills one clears it. Once it is finished, any thread may read it. */
#pragma once

#include "base/hash.h"
#include "base/url.h"

/* A zeroed list is empty, and so is one that was cleared. */
struct tp_domain_list {
	char *text; /* Each entry ends with a NUL. All of it is less than 4 GiB. */
	size_t size, capacity, count;
	struct tp_domain_slot *slots;
	uint32_t slot_count;
	unsigned most_separators; /* Of any one entry. */
	struct tp_hash_secret secret;
};

void tp_domain_list_add(struct tp_domain_list *list, const char *entry);
/* Drops repeats, and makes the list ready to be asked. */
void tp_domain_list_finish(struct tp_domain_list *list);
/* Takes over text from the heap, and finishes it. False means that it holds no such entries. The
 * list must be cleared in either case. */
bool tp_domain_list_restore(struct tp_domain_list *list, char *text, size_t size);
void tp_domain_list_clear(struct tp_domain_list *list);

/* The entry after `previous`, which starts as NULL, in the order in which they were added. */
const char *tp_domain_list_next(const struct tp_domain_list *list, const char *previous);
bool tp_domain_list_has(const struct tp_domain_list *list, const char *entry);
/* An entry that covers the URL, or NULL. One whose path is missing or ambiguous needs an entry for
 * all of its host. */
const char *tp_domain_list_match(const struct tp_domain_list *list, const struct tp_url *url);
/* Any one of the URLs on this one's host, or NULL. */
const char *tp_domain_list_url_beside(const struct tp_domain_list *list, const struct tp_url *url);

/* Each changes a finished list, which no other thread may be reading, in linear time. */
void tp_domain_list_unite(struct tp_domain_list *list, const struct tp_domain_list *more);
void tp_domain_list_subtract(struct tp_domain_list *list, const struct tp_domain_list *unwanted);
