#include "config/report.h"

#include "base/heap.h"
#include "config/bounds.h"
#include "config/problems.h"

#include <stdlib.h>
#include <string.h>

enum {
	LONGEST_KEY = 80,
	LONGEST_MESSAGE = 1500,
};

/* How much of `text` fits in `limit` bytes without splitting a UTF-8 character. */
static int clipped_length(const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);

	while (length > 0 && (text[length] & 0xc0) == 0x80)
		length--;
	return (int)length;
}

static char *place_of(const struct tp_node *node)
{
	if (node->report->place != NULL)
		return tp_format("%s", node->report->place);

	char *place = tp_allocate(1, 1);
	for (; node->parent != NULL; node = node->parent) {
		char *rest = place;

		if (node->key == NULL)
			place = tp_format("[%zu]%s", node->index, rest);
		else
			place = tp_format("%s%.*s%s", node->parent->parent != NULL ? "." : "",
					  clipped_length(node->key, LONGEST_KEY), node->key, rest);
		free(rest);
	}
	return place;
}

struct tp_report tp_report_open(struct tp_problems *problems)
{
	return (struct tp_report){.problems = problems, .claims = json_object()};
}

bool tp_report_close(struct tp_report *report)
{
	if (report->count > TP_MAX_PROBLEMS)
		tp_problems_add(report->problems, tp_allocate(1, 1),
				tp_format("and %zu more", report->count - TP_MAX_PROBLEMS));
	json_decref(report->claims);
	return report->count == 0;
}

bool tp_complain(const struct tp_node *node, const char *format, ...)
{
	va_list arguments;

	if (++node->report->count > TP_MAX_PROBLEMS)
		return false;
	va_start(arguments, format);
	char *message = tp_format_list(format, arguments);
	va_end(arguments);
	message[clipped_length(message, LONGEST_MESSAGE)] = '\0';
	tp_problems_add(node->report->problems, place_of(node), message);
	return false;
}

bool tp_claim(const struct tp_node *node, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *what = tp_format_list(format, arguments);
	va_end(arguments);

	char *claim = tp_format("%s/%s", node->report->claimant ?: "", what);
	const char *holder = json_string_value(json_object_get(node->report->claims, claim));

	if (holder != NULL) {
		tp_complain(node, "%s is already used at %s", what, holder);
	} else {
		char *place = place_of(node);

		json_object_set_new_nocheck(node->report->claims, claim,
					    json_string_nocheck(place));
		free(place);
	}
	free(claim);
	free(what);
	return holder == NULL;
}
