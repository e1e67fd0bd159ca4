/* Configurations for tests: a small network, with the top-level keys that a test gives put in place
 * of its own. JSON is written with single quotes, to spare the backslashes.
 *
 * Ports p0 and p1; zones trust, untrust and dmz; interface lan in trust with 10.0.0.1/24 and
 * 2001:db8::1/64; interface wan in untrust with 203.0.113.1/24. */
#pragma once

#include "config/load.h"
#include "unit.h"

json_t *parse_json(const char *text);
/* `keys` is the inside of an object, such as "'routes': []". */
json_t *document_with(const char *keys);

/* Each takes over the document. The first fails the test on any problem, the second on none. */
struct tp_config *load_document(json_t *document);
struct tp_problems problems_of(json_t *document);

/* Checks for exactly one problem, at `place`, with `words` in its message, then clears it. */
void assert_only_problem(struct tp_problems problems, const char *place, const char *words);
/* `expected` lists the ranges, such as "10.0.0.0-10.0.0.9 ::1-::1". */
void assert_addresses(const struct tp_address_set *set, const char *expected);
/* Takes over `value`. */
void assert_json(json_t *value, const char *expected);
