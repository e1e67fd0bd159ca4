/* Books from text, and a flow to try their rules on: 10.0.0.1:1024 to 192.0.2.1:80, over TCP. */
#pragma once

#include "inspect/rules/match.h"
#include "unit.h"

#define ANY_TCP "alert tcp any any -> any any "
/* A whole rule, from its options. */
#define RULE(options) ANY_TCP "(" options " sid:1;)"

enum {
	MOST_VALUES = 4
};

/* The path of a file in memory. Four last at a time. */
const char *file_with(struct tp_bytes contents);
struct tp_bytes bytes_of(const char *text);

/* `config` needs no files. NULL comes with an error. */
struct tp_rule_book *try_book(struct tp_ips_config config, struct tp_bytes text,
			      struct tp_error *error);
struct tp_rule_book *read_book(const char *text);
/* These two fail the test if a rule is refused. The second makes one of `options`. */
struct tp_rule_book *load_book(const char *text);
struct tp_rule_book *load_options(const char *options);

struct scene {
	struct tp_flow_facts flow;
	struct tp_subject subject;
	struct tp_budget budget;
	struct tp_matcher *matcher;
	const struct tp_rule_book *book;
	struct tp_text values[TP_FIELDS][MOST_VALUES]; /* Up to the first without data. */
	tp_field_set awaited;
	uint64_t effort;
	uint8_t viewed[4096];
};

/* cmocka's set-up and tear-down. The state is a scene. */
int start_scene(void **state);
int end_scene(void **state);
#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, start_scene, end_scene)

struct tp_address address_of(const char *text);
enum tp_match try_rule(struct scene *scene, const struct tp_rule_book *book, size_t index);
/* Tries the first rule on this payload. */
enum tp_match try_payload(struct scene *scene, const struct tp_rule_book *book,
			  struct tp_text payload);
/* Loads a rule with these options, and fails the test unless that comes of it. */
void assert_outcome(struct scene *scene, const char *options, enum tp_match expected);
