/* `turnpike import junos`, and its report as text. */
#include "junos/import.h"

#include "base/heap.h"
#include "base/log.h"
#include "base/text_file.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "cli/text.h"

#include <glib.h>
#include <stdlib.h>

/* A report can have a million lines, and standard error writes each by itself. */
static void add_line(GString *text, const json_t *item, const char *indent, const char *key)
{
	json_int_t line = json_integer_value(json_object_get(item, "line"));
	char *escaped = tp_escape_controls(tp_text_at(item, key));

	g_string_append(text, indent);
	if (line != 0)
		g_string_append_printf(text, "line %lld: ", line);
	g_string_append_printf(text, "%s\n", escaped);
	free(escaped);
}

static void add_remarks(GString *text, const json_t *report, const char *topic)
{
	const json_t *remarks = json_object_get(report, topic);

	for (size_t i = 0; i < json_array_size(remarks); i++)
		add_line(text, json_array_get(remarks, i), "  ", "message");
}

/* Each reason stands once, above its statements. */
static void add_statements(GString *text, const json_t *report, const char *status,
			   bool affects_security)
{
	json_auto_t *by_reason = json_object();
	const char *reason;
	json_t *item, *group;
	size_t i;

	json_array_foreach (json_object_get(report, "statements"), i, item) {
		if (strcmp(tp_text_at(item, "status"), status) != 0 ||
		    json_is_true(json_object_get(item, "security")) != affects_security)
			continue;
		reason = tp_text_at(item, "reason");
		if (!json_object_get(by_reason, reason))
			json_object_set_new(by_reason, reason, json_array());
		json_array_append(json_object_get(by_reason, reason), item);
	}
	json_object_foreach (by_reason, reason, group) {
		json_auto_t *heading = json_pack("{ss}", "reason", reason);

		add_line(text, heading, "  ", "reason");
		json_array_foreach (group, i, item)
			add_line(text, item, "    ", "statement");
	}
}

static void print_report(const json_t *report)
{
	static const struct {
		const char *title, *topic, *status;
	} sections[] = {
		{"Not carried over, and it affects security", "security", "unsupported"},
		{"Routes that are missing", "routes", NULL},
		{"Not supported", NULL, "unsupported"},
		{"Left for you", "notes", NULL},
		{"Names", "names", NULL},
		{"Ignored", NULL, "ignored"},
	};
	const json_t *counts = json_object_get(report, "counts");

	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		g_autoptr(GString) text = g_string_new(NULL);

		if (sections[i].topic)
			add_remarks(text, report, sections[i].topic);
		if (sections[i].status)
			add_statements(text, report, sections[i].status, i == 0);
		if (text->len > 0)
			fprintf(stderr, "%s:\n%s\n", sections[i].title, text->str);
	}
	fprintf(stderr, "Statements: %lld translated, %lld ignored, %lld not supported.\n",
		json_integer_value(json_object_get(counts, "translated")),
		json_integer_value(json_object_get(counts, "ignored")),
		json_integer_value(json_object_get(counts, "unsupported")));
}

static void log_errors(const char *path, const json_t *errors)
{
	for (size_t i = 0; i < json_array_size(errors); i++) {
		g_autoptr(GString) text = g_string_new(NULL);

		add_line(text, json_array_get(errors, i), "", "message");
		tp_log("%s: %s", path, g_strchomp(text->str));
	}
}

static json_t *read_devices(const char *const *values)
{
	json_auto_t *devices = json_object();

	for (; *values; values++) {
		size_t length = strcspn(*values, "=");

		if (length == 0 || strlen(*values) <= length + 1 ||
		    json_object_getn(devices, *values, length) ||
		    json_object_setn_new(devices, *values, length,
					 json_string(*values + length + 1)) != 0) {
			tp_log("--port takes each port once, as in ge-0/0/0=0000:3b:00.0, and not "
			       "\"%s\"",
			       *values);
			return NULL;
		}
	}
	return json_incref(devices);
}

enum tp_exit tp_command_import_junos(const struct tp_invocation *invocation)
{
	const char *path = invocation->operands[0];
	json_auto_t *devices = read_devices(invocation->repeats), *report = NULL;
	struct tp_error error;
	size_t size;

	if (!devices)
		return TP_EXIT_USAGE;

	char *bytes = tp_file_contents(path, TP_JUNOS_MAX_BYTES, &size, &error);
	json_auto_t *document = bytes ? tp_junos_import(bytes, size, devices, &report) : NULL;

	tp_free_wiped(bytes);
	report = report ?: json_pack("{si s[{ss}]}", "version", 1, "errors", "message", error.text);
	if (document)
		tp_write_document(stdout, document);
	fflush(stdout);
	if (invocation->json) {
		char *line = json_dumps(report, JSON_COMPACT | JSON_ENSURE_ASCII);

		fprintf(stderr, "%s\n", line);
		free(line);
	} else if (document) {
		print_report(report);
	} else {
		log_errors(path, json_object_get(report, "errors"));
	}
	if (!document)
		return TP_EXIT_FAILURE;
	return json_integer_value(json_object_get(json_object_get(report, "counts"), "security")) >
				       0 ||
			       json_array_size(json_object_get(report, "security")) > 0
		       ? TP_EXIT_INCOMPLETE
		       : TP_EXIT_SUCCESS;
}
