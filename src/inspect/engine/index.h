/* A book's rules, sorted by where to look for them. Immutable once built. */
#pragma once

#include "inspect/engine/address_index.h"
#include "inspect/engine/sieve.h"

/* The kinds of payload, each of which has its own rules. */
enum tp_carrier {
	TP_IN_STREAM,
	TP_IN_SEGMENT, /* Single TCP segments. */
	TP_IN_UDP,
	TP_IN_OTHER,
	TP_CARRIERS,
};

enum {
	/* The ports that carry most traffic have sieves without other ports' rules. */
	TP_PORT_CLASSES = 5
};

unsigned tp_port_class(uint16_t server_port);

struct tp_view_sieve {
	tp_view_id view;
	enum tp_field_name field;
	struct tp_sieve sieve;
};

/* The rules of one direction. One that no sieve has is tried wherever it fits. */
struct tp_rule_index {
	struct tp_sieve payloads[TP_CARRIERS][TP_PORT_CLASSES];
	struct tp_sieve request_bodies, files;
	struct tp_view_sieve *views; /* Of fields that settle. */
	size_t view_count;
	tp_field_set sieved_fields;

	struct tp_rule_list unsieved_packets, unsieved_streams;
	struct tp_rule_list unsieved_messages[TP_PROTOCOLS];
	/* More of the first kind, which are block lists. */
	struct tp_address_index by_source, by_destination;
};

bool tp_rule_index_build(struct tp_rule_index *index, const struct tp_rule_book *book,
			 enum tp_direction direction, struct tp_databases *databases,
			 struct tp_error *error);
void tp_rule_index_clear(struct tp_rule_index *index);
