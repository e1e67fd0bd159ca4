/* A rule in Suricata's language, as far as those who look for its matches need to know it.
 *
 * Ownership: a rule belongs to its tp_rule_book, and never changes once that has been read. */
#pragma once

#include "base/bytes.h"
#include "base/range_set.h"
#include "inspect/protocol/field.h"
#include "turnpike/events.h"

/* In the order in which they take effect. */
enum tp_rule_action {
	TP_RULE_PASS,
	TP_RULE_DROP,
	TP_RULE_REJECT,
	TP_RULE_ALERT,
};

/* What one match of a rule is about. */
enum tp_rule_scope {
	TP_SCOPE_ADDRESSES, /* A direction of a flow, by its header alone: Suricata's "IP only". */
	TP_SCOPE_PROTOCOL, /* A direction of a flow, once its protocol is recognised. */
	TP_SCOPE_PACKET, /* One packet. It reads no payload, or only that packet's. */
	TP_SCOPE_PAYLOAD, /* A stretch of a TCP stream, or one packet of another transport. */
	TP_SCOPE_MESSAGE, /* A message. It may read the payload too. */
};

/* A field after a chain of transforms. Equal views have one number in a book, and a field as it is
 * has its own number. */
typedef uint16_t tp_view_id;

/* Bytes that the view has in every match of the rule. */
struct tp_literal {
	struct tp_bytes bytes; /* Empty if the rule has none. */
	tp_view_id view;
	bool ignores_case;
	/* They lie within this stretch of the view. UINT32_MAX means up to any end. */
	uint32_t least_start, greatest_end;
};

enum {
	TP_ANY_TRANSPORT = 256
};

struct tp_rule {
	uint32_t gid, sid, revision;
	const char *message;
	const char *class_name, *category; /* "" without a classtype. */
	uint8_t priority;
	enum tp_rule_action action;
	enum tp_rule_scope scope;
	bool is_silent; /* noalert, or a pass rule without `alert` */
	bool is_anchored; /* Some test of the payload counts from its start. */
	bool is_stream_only; /* tcp-stream or flow:only_stream */
	bool reads_marks, writes_marks; /* flowbits, flowint and xbits */

	/* These narrow where the rule can match; tp_rule_fits_flow has the last word. */
	uint8_t directions; /* A bit for each tp_direction. */
	uint16_t protocols; /* A bit for each tp_protocol; all of them if it names none. */
	uint16_t transport; /* An IP protocol, or TP_ANY_TRANSPORT. ICMPv6 counts as ICMP. */
	/* Of the packet, so the client's port is the source to the server. NULL means any. A rule
	 * with <> has NULL for both. Equal sets are one, by pointer. */
	const struct tp_range_set *source_ports, *destination_ports;
	/* Likewise, but equal sets need not be one. */
	const struct tp_address_set *sources, *destinations;

	tp_field_set fields; /* All that it reads. */
	struct tp_literal literal; /* Its fast_pattern, or the most telling content. */
	struct tp_rule_tests *tests;
};
