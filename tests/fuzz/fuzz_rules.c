/* An input is a file of rules, a zero byte, and a text that stands for every field. */
#include "base/heap.h"
#include "fuzz/input.h"
#include "inspect/rules/fixture.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
	MOST_TEXT = 256,
	HEADER_SIZE = 60, /* The most that IPv4 and TCP can each claim. */
	CUTS = 8,
};

static struct scene *scene;

static void assert_utf8(const char *text)
{
	json_t *string = json_string(text);

	assert_non_null(string);
	json_decref(string);
}

/* Only the fields that come in pieces are cut. The copy lets ASan see past its end. */
static enum tp_match try_start(const struct tp_rule_book *book, size_t index, struct tp_text whole,
			       size_t size)
{
	uint8_t *start = memcpy(tp_allocate(size + (size == 0), 1), whole.bytes.data, size);

	for (enum tp_field_name field = 0; field < TP_FIELDS; field++)
		scene->values[field][0] =
			field < TP_FIELD_REQUEST_BODY
				? (struct tp_text){.bytes = whole.bytes}
				: (struct tp_text){{start, size}, whole.origin, whole.is_open};

	enum tp_match outcome = try_rule(scene, book, index);

	free(start);
	return outcome;
}

static bool has_literal(const struct tp_literal *literal, struct tp_bytes text)
{
	text = tp_bytes_after(tp_bytes_first(text, literal->greatest_end), literal->least_start);
	for (; text.size >= literal->bytes.size; text = tp_bytes_after(text, 1))
		if (literal->ignores_case
			    ? strncasecmp((const char *)text.data,
					  (const char *)literal->bytes.data,
					  literal->bytes.size) == 0
			    : memcmp(text.data, literal->bytes.data, literal->bytes.size) == 0)
			return true;
	return false;
}

static void check_rule(const struct tp_rule_book *book, size_t index, struct tp_bytes text)
{
	const struct tp_rule *rule = &book->rules[index];
	enum tp_match last = try_start(book, index, (struct tp_text){.bytes = text}, text.size);

	assert_utf8(rule->message);
	if (last == TP_MATCH_FOUND && rule->literal.bytes.size > 0 &&
	    rule->literal.view < TP_FIELDS)
		assert_true(has_literal(&rule->literal, text));
	/* Part of an escape decodes to other bytes than all of it, so transforms are left out. */
	for (size_t cut = 0; book->view_count == TP_FIELDS && cut <= CUTS; cut++) {
		enum tp_match early = try_start(book, index, (struct tp_text){text, 0, true},
						text.size * cut / CUTS);

		if (last != TP_MATCH_GAVE_UP && early == TP_MATCH_FOUND)
			assert_int_equal(last, TP_MATCH_FOUND);
		if (early == TP_MATCH_NEVER)
			assert_int_not_equal(last, TP_MATCH_FOUND);
	}
	try_start(book, index, (struct tp_text){text, 3, false}, text.size);
	tp_rule_fits_flow(rule, &scene->flow, TP_TO_SERVER);
	tp_rule_set_marks(rule, &scene->subject, &scene->budget);
	tp_rule_count_match(rule, &scene->subject);
}

void fuzz_start(void)
{
	start_scene((void **)&scene);
}

void fuzz_one(struct input input)
{
	struct input rules = take_until(&input, '\0');
	struct tp_bytes text =
		tp_bytes_first((struct tp_bytes){input.bytes, input.size}, MOST_TEXT);
	struct tp_error error;
	struct tp_rule_book *book = try_book((struct tp_ips_config){0},
					     (struct tp_bytes){rules.bytes, rules.size}, &error);
	uint8_t headers[MOST_TEXT] = {0};
	struct tp_packet_facts packet = {headers, headers + HEADER_SIZE, text.size, false};

	assert_non_null(book);
	memcpy(headers, text.data, text.size);
	scene->subject.packet = &packet;
	scene->subject.now_ms += UINT64_C(1000) << 33; /* Whatever was remembered has expired. */
	for (size_t i = 0; i < book->refusal_count; i++)
		assert_utf8(book->refusals[i].reason);
	for (size_t i = 0; i < book->rule_count; i++) {
		scene->flow.protocol = __builtin_ctz(book->rules[i].protocols);
		check_rule(book, i, text);
	}
	tp_marks_clear(&scene->flow.marks, &scene->budget);
	tp_rule_book_free(book);
}
