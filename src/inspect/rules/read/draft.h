/* One rule while it is read, and the keywords that add to it.
 *
 * A function here that returns false or NULL has written the reason to the draft's error. */
#pragma once

#include "inspect/rules/read/reader.h"
#include "inspect/rules/read/words.h"

enum {
	TP_MAX_STEPS = 128,
	TP_MAX_CHAINS = 32,
	TP_MAX_CHECKS = 32,
	TP_MAX_MARK_USES = 64,
};

enum {
	TP_REQUESTS = 1 << TP_TO_SERVER,
	TP_RESPONSES = 1 << TP_TO_CLIENT,
	TP_BOTH_WAYS = TP_REQUESTS | TP_RESPONSES,
};

/* Rules are ordered by what they do with each of these in turn. */
enum tp_mark_family {
	TP_FLOW_BITS,
	TP_FLOW_INTEGERS,
	TP_HOST_BITS,
	TP_PAIR_BITS,
	TP_MARK_FAMILIES,
};

struct tp_draft_step {
	struct tp_step step;
	const struct tp_chain *chain;
	bool has_skip, is_absolute; /* Which modifiers a content has had. */
	uint16_t chop_start, chop_size; /* Of a fast_pattern. No size means all of it. */
};

struct tp_draft {
	struct tp_rule_reader *reader;
	struct tp_error *error;
	struct tp_rule rule;
	struct tp_rule_tests tests;
	bool has_priority;
	bool needs_packet; /* It is about one packet, and never about a stream. */
	bool reads_each_packet; /* Something other than the header can differ within a flow. */
	bool names_protocol, has_protocol_keyword;
	bool reads_family[TP_MARK_FAMILIES], writes_family[TP_MARK_FAMILIES];

	/* The sticky buffer. It gets a chain with its first step, when its transforms are known. */
	bool is_sticky;
	struct tp_chain buffer;
	struct tp_chain *sticky_chain;

	struct tp_draft_step *last_step; /* Tests of size do not count. */
	struct tp_draft_step *last_content, *fast_pattern, *decoder;

	size_t step_count, chain_count, variable_count;
	struct tp_draft_step steps[TP_MAX_STEPS];
	struct tp_chain chains[TP_MAX_CHAINS];
	struct tp_check checks[TP_MAX_CHECKS];
	struct tp_mark_use marks[TP_MAX_MARK_USES];
	const char *variables[TP_MAX_RULE_VARIABLES];
};

enum tp_keyword_form {
	TP_WITH_VALUE,
	TP_BARE,
	TP_EITHER_FORM, /* A missing value is empty. */
};

/* All keywords have one signature, and few need all of it. */
#define TP_UNUSED __attribute__((unused))

struct tp_keyword {
	const char *name; /* NULL ends a list. */
	bool (*read)(struct tp_draft *draft, char *value, int detail);
	enum tp_keyword_form form;
	int detail;
};

extern const struct tp_keyword tp_general_keywords[], tp_buffer_keywords[], tp_content_keywords[],
	tp_regex_keywords[], tp_byte_keywords[], tp_flow_keywords[], tp_mark_keywords[],
	tp_packet_keywords[], tp_message_keywords[];

bool tp_read_header(struct tp_draft *draft, char *text);
bool tp_read_protocol_name(struct tp_draft *draft, const char *name, int *protocol);
/* Checks the whole, and moves it to the storage. */
bool tp_finish_rule(struct tp_draft *draft);
/* Fills in what the matcher needs to know of how the steps of one chain bear on each other. */
void tp_plan_steps(struct tp_step *steps, size_t count, bool may_be_open);
/* Puts each chain after those that set its variables. False means that no order does that. */
bool tp_plan_chains(struct tp_chain *chains, size_t count);
void tp_choose_literal(struct tp_draft *draft);

/* Each fails if that leaves no traffic for the rule. */
bool tp_limit_directions(struct tp_draft *draft, unsigned directions);
bool tp_limit_protocols(struct tp_draft *draft, unsigned protocols);
bool tp_limit_to_field(struct tp_draft *draft, enum tp_field_name field);

bool tp_add_check(struct tp_draft *draft, struct tp_check check);

/* The chain for a field as it is. It is made if there is none yet. */
struct tp_chain *tp_field_chain(struct tp_draft *draft, enum tp_field_name field);
/* That of the sticky buffer. Without one it is the payload's, or that of the last step. */
struct tp_chain *tp_current_chain(struct tp_draft *draft, bool follows_last_step);
/* Ends the sticky buffer, which must have had a test. */
bool tp_leave_buffer(struct tp_draft *draft);
/* A NULL chain gives NULL. */
struct tp_draft_step *tp_add_step(struct tp_draft *draft, const struct tp_chain *chain,
				  struct tp_step step);
/* `value` is as the content keyword takes it. */
struct tp_draft_step *tp_add_content(struct tp_draft *draft, const struct tp_chain *chain,
				     char *value);

/* A number from `least` up, or the name of a variable. */
bool tp_read_operand(struct tp_draft *draft, const char *text, int32_t least,
		     struct tp_operand *operand);
/* Equal ones are compiled once. */
const struct tp_regex *tp_read_regex(struct tp_draft *draft, const char *source, uint32_t options);
