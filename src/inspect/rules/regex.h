/* Regular expressions, by PCRE2. One never changes after its book has been read. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
	TP_MAX_EFFORT =
		16 << 20 /* For one rule on one subject. A byte that is passed counts one. */
};

struct tp_regex {
	pcre2_code *code;
	bool has_one_start; /* PCRE2 tries it from one place only. */
	bool is_anchored; /* It can match only at the start. */
	bool looks_at_end; /* More text could undo a match. */
};

struct tp_regex *tp_regex_compile(const char *source, uint32_t options, struct tp_error *error);
/* Makes machine code for whole texts, and if asked for open ones. Without it, PCRE2 interprets. */
void tp_regex_accelerate(const struct tp_regex *regex, bool for_open_texts);
void tp_regex_free(struct tp_regex *regex);

/* The limits on one search, and room for its result. One core uses it at a time. */
struct tp_regex_scratch {
	pcre2_match_context *context;
	pcre2_match_data *result; /* The match and its first group. */
	uint64_t effort; /* Searches add what they spend on backtracking. The owner resets it. */
};

/* False means out of memory. Clear it either way. */
bool tp_regex_scratch_start(struct tp_regex_scratch *scratch);
void tp_regex_scratch_clear(struct tp_regex_scratch *scratch);

/* As pcre2_match. It fails once the scratch's effort is past TP_MAX_EFFORT. */
int tp_regex_search(const struct tp_regex *regex, struct tp_bytes text, size_t from,
		    uint32_t options, struct tp_regex_scratch *scratch);
