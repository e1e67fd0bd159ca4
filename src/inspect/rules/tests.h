/* What a rule asks of traffic, in the form that read/ writes and match/ runs. */
#pragma once

#include "inspect/rules/rule.h"

enum {
	TP_MAX_RULE_VARIABLES = 16,
	TP_MAX_DECODED = 65535, /* What base64_decode reads without `bytes`. */
};

#define TP_ANY_PROTOCOL ((uint16_t)((1 << TP_PROTOCOLS) - 1))

/* It holds from `least` to `most` inclusive, or, if negated, for every other number. */
struct tp_comparison {
	int64_t least, most;
	bool is_negated;
};

static inline bool tp_comparison_holds(const struct tp_comparison *comparison, int64_t value)
{
	return (value >= comparison->least && value <= comparison->most) != comparison->is_negated;
}

/* A number in the rule, or one that an earlier step took from the traffic. */
struct tp_operand {
	int32_t constant;
	uint8_t variable; /* Counts from 1. 0 means the constant. */
};

struct tp_content {
	const uint8_t *bytes; /* In lower case, if case is ignored. */
	uint16_t size;
	bool ignores_case, is_bounded, is_at_end;
	struct tp_operand skip; /* offset or distance */
	struct tp_operand span; /* depth or within, if it is bounded */
};

enum tp_operator {
	TP_EQUAL,
	TP_LESS,
	TP_GREATER,
	TP_AT_MOST,
	TP_AT_LEAST,
	TP_AND,
	TP_XOR,
	TP_PLUS,
	TP_MINUS,
	TP_TIMES,
	TP_DIVIDED,
	TP_SHIFT_LEFT,
	TP_SHIFT_RIGHT,
};

/* How one of the byte_ keywords reads a number, and what it does with it. */
struct tp_reading {
	struct tp_operand size, offset;
	bool is_little_endian, is_digits;
	bool from_beginning, from_end;
	uint8_t base; /* 0 means as in C. */
	uint8_t alignment;
	uint8_t result; /* A variable. */
	uint8_t other_variable;
	enum tp_operator operation;
	uint32_t multiplier, mask; /* A mask of 0 is none. */
	int32_t post_offset;
	uint64_t other; /* The right side of the operation, without `other_variable`. */
};

enum tp_step_kind {
	TP_STEP_CONTENT,
	TP_STEP_REGEX,
	TP_STEP_SIZE,
	TP_STEP_DATA_AT,
	TP_STEP_BYTE_TEST,
	TP_STEP_BYTE_JUMP,
	TP_STEP_BYTE_EXTRACT,
	TP_STEP_BYTE_MATH,
	TP_STEP_DECODE,
};

struct tp_step {
	uint8_t kind;
	bool is_negated;
	bool is_relative; /* To the cursor, which stands where the last match ended. */
	bool feeds_cursor; /* A later step counts from where this one ends. */
	bool retries; /* If the later steps fail, another match of this one could help. */
	bool failure_is_final; /* If the steps from here on fail, no earlier retry could. */
	union {
		struct tp_content content;
		const struct tp_regex *regex;
		struct tp_comparison size;
		struct tp_operand data_at;
		const struct tp_reading *reading;
		struct {
			uint32_t offset, size;
			const struct tp_chain *chain; /* For the decoded bytes. */
		} decode;
	};
};

enum tp_chain_source {
	TP_SOURCE_VIEW,
	TP_SOURCE_DECODED,
	TP_SOURCE_IPV4_HEADER,
	TP_SOURCE_IPV6_HEADER,
	TP_SOURCE_TCP_HEADER,
	TP_SOURCE_UDP_HEADER,
	TP_SOURCE_ICMPV4_HEADER,
	TP_SOURCE_ICMPV6_HEADER,
};

/* Steps that must all pass in one value of a buffer. */
struct tp_chain {
	const struct tp_step *steps;
	uint16_t step_count;
	tp_view_id view;
	uint8_t source;
	bool has_many_values;
	bool needs_whole; /* The view of a part says nothing about the view of the whole. */
};

enum tp_quantity {
	TP_FLOW_TRANSPORT,
	TP_FLOW_ESTABLISHED,
	TP_FLOW_CLIENT_BYTES,
	TP_FLOW_SERVER_BYTES,
	TP_FLOW_EITHER_BYTES,

	TP_MESSAGE_NUMBER,
	TP_MESSAGE_TLS_VERSIONS, /* One bit: SSL 2, SSL 3, then TLS 1.0 to 1.3, then any other. */
	TP_MESSAGE_SECONDS_LEFT, /* Until the field's date. */

	TP_PACKET_FRAGMENTED,
	TP_PACKET_PAYLOAD_SIZE,
	TP_PACKET_SAME_ADDRESSES,
	TP_PACKET_TTL,
	TP_PACKET_ID,
	TP_PACKET_TOS,
	TP_PACKET_FRAGMENT_BITS, /* More fragments, don't fragment and reserved, from bit 0 up. */
	TP_PACKET_IP_OPTIONS, /* A bit for each option's number. */
	TP_PACKET_TCP_FLAGS,
	TP_PACKET_TCP_SEQUENCE,
	TP_PACKET_TCP_ACKNOWLEDGEMENT,
	TP_PACKET_TCP_WINDOW,
	TP_PACKET_TCP_MSS,
	TP_PACKET_ICMP_TYPE,
	TP_PACKET_ICMP_CODE,
	TP_PACKET_ICMP_ID,
	TP_PACKET_ICMP_SEQUENCE,
	TP_PACKET_ICMPV6_MTU,
};

struct tp_check {
	enum tp_quantity quantity;
	enum tp_field_name field; /* For a message's quantities. */
	uint64_t ignored_bits;
	struct tp_comparison comparison;
};

/* Whose mark or count it is. */
enum tp_track {
	TP_TRACK_FLOW,
	TP_TRACK_SOURCE,
	TP_TRACK_DESTINATION,
	TP_TRACK_PAIR,
	TP_TRACK_RULE,
};

enum tp_mark_verb {
	TP_MARK_IS_SET,
	TP_MARK_IS_NOT_SET,
	TP_MARK_COMPARE,
	/* The rest write. */
	TP_MARK_SET,
	TP_MARK_UNSET,
	TP_MARK_TOGGLE,
	TP_MARK_ADD,
	TP_MARK_SUBTRACT,
};

/* One use of a flowbit, a flowint or an xbit. Names are kept as hashes, which are never 0. */
struct tp_mark_use {
	uint64_t name;
	uint64_t other_name; /* A flowint that stands in for `value`, or 0. */
	uint32_t value; /* For an xbit, the seconds that it lasts. */
	uint8_t verb, track;
	uint8_t orders; /* To compare: a bit each for less, equal and greater. */
	bool or_next; /* It is enough that this or the next holds. */
};

enum tp_threshold_kind {
	TP_NO_THRESHOLD,
	TP_LIMIT,
	TP_EVERY_COUNT,
	TP_ONCE_AT_COUNT,
	TP_PAST_COUNT, /* detection_filter */
};

struct tp_threshold {
	uint32_t count, seconds;
	uint8_t kind, track;
};

struct tp_rule_tests {
	const struct tp_address_set *sources, *destinations; /* NULL means any. */
	const struct tp_range_set *source_ports, *destination_ports;
	const struct tp_check *checks;
	const struct tp_mark_use *marks;
	const struct tp_chain *chains; /* The cheapest first. */
	uint8_t check_count, mark_count, chain_count;
	uint8_t families; /* A bit for each tp_family. */
	bool is_bidirectional, has_variables;
	uint8_t mark_rank; /* Rules of a higher rank are tried first. */
	struct tp_threshold threshold;
};
