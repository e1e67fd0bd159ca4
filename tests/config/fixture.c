#include "fixture.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

static const char network[] =
	"{'version': 1,"
	" 'ports': {'p0': {'device': 'net_null0'}, 'p1': {'device': 'net_null1'}},"
	" 'zones': {'trust': {'host-inbound': ['ping']}, 'untrust': {}, 'dmz': {}},"
	" 'interfaces': {"
	"  'lan': {'port': 'p0', 'zone': 'trust', 'addresses': ['10.0.0.1/24', '2001:db8::1/64']},"
	"  'wan': {'port': 'p1', 'zone': 'untrust', 'addresses': ['203.0.113.1/24']}}}";

json_t *parse_json(const char *text)
{
	char *quoted = tp_format("%s", text);
	json_error_t error;

	for (char *quote = strchr(quoted, '\''); quote != NULL; quote = strchr(quote, '\''))
		*quote = '"';

	json_t *value = json_loads(quoted, JSON_DECODE_ANY, &error);
	free(quoted);
	if (value == NULL)
		fail_msg("%s in %s", error.text, text);
	return value;
}

json_t *document_with(const char *keys)
{
	char *text = tp_format("{%s}", keys);
	json_t *document = parse_json(network);

	json_object_update_new(document, parse_json(text));
	free(text);
	return document;
}

struct tp_config *load_document(json_t *document)
{
	struct tp_problems problems = {0};
	struct tp_config *config = tp_config_from_json(document, &problems);

	json_decref(document);
	tp_problems_log(&problems, "unexpected");
	assert_int_equal(problems.count, 0);
	assert_non_null(config);
	return config;
}

struct tp_problems problems_of(json_t *document)
{
	struct tp_problems problems = {0};

	assert_null(tp_config_from_json(document, &problems));
	json_decref(document);
	return problems;
}

void assert_only_problem(struct tp_problems problems, const char *place, const char *words)
{
	if (problems.count != 1 || strcmp(problems.items[0].place, place) != 0 ||
	    strstr(problems.items[0].message, words) == NULL) {
		tp_problems_log(&problems, "got");
		fail_msg("expected only %s: %s", place, words);
	}
	tp_problems_clear(&problems);
}

void assert_addresses(const struct tp_address_set *set, const char *expected)
{
	char *text = tp_allocate(1, 1);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		for (size_t i = 0; i < set->of[family].count; i++) {
			struct tp_range range = set->of[family].ranges[i];
			char *before = text;

			text = tp_format(
				"%s%s%s-%s", before, *before != '\0' ? " " : "",
				tp_address_text((struct tp_address){range.first, family}).text,
				tp_address_text((struct tp_address){range.last, family}).text);
			free(before);
		}
	}
	assert_string_equal(text, expected);
	free(text);
}

void assert_json(json_t *value, const char *expected)
{
	json_t *wanted = parse_json(expected);

	if (!json_equal(value, wanted))
		fail_msg("expected %s, not %s", expected, json_dumps(value, JSON_ENCODE_ANY));
	json_decref(wanted);
	json_decref(value);
}
