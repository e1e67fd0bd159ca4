/* What rules can read in the headers of a subject's packet. */
#pragma once

#include "inspect/rules/match.h"
#include "inspect/rules/tests.h"

/* False from these means that the packet has no such thing, or that there is no packet. */
bool tp_packet_header(const struct tp_subject *subject, enum tp_chain_source source,
		      struct tp_bytes *header);
bool tp_packet_quantity(const struct tp_subject *subject, enum tp_quantity quantity,
			int64_t *value);
