/* Listing, ranking and clearing sessions. A listing holds one page at a time, however large the
 * table is. */
#include "base/heap.h"
#include "cli/query.h"
#include "cli/show/views.h"
#include "cli/values.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
	PAGE = 1000
};

static const struct tp_column columns[] = {
	{"PROTO", TP_LEFT},       {"SOURCE", TP_LEFT},   {"DESTINATION", TP_LEFT},
	{"NAT", TP_LEFT},         {"STATE", TP_LEFT},    {"POLICY", TP_LEFT},
	{"AGE", TP_RIGHT},        {"PACKETS", TP_RIGHT}, {"BYTES", TP_RIGHT},
	{"APPLICATION", TP_LEFT}, {"EXPRESS", TP_LEFT},
};

/* Nothing is printed before the first session, so a failure to start leaves no output. */
struct listing {
	bool json;
	long long count, limit;
	struct tp_table *table;
};

static void add_endpoints(struct tp_table *table, const json_t *session)
{
	const char *protocol = tp_text_at(session, "protocol");
	struct tp_flow_text original = tp_flow_text(protocol, json_object_get(session, "original"));
	struct tp_flow_text nat = tp_flow_text(protocol, json_object_get(session, "translated"));
	bool new_source = strcmp(original.source.text, nat.source.text) != 0;
	bool new_destination = strcmp(original.destination.text, nat.destination.text) != 0;

	tp_table_add(table, "%s", original.source.text);
	tp_table_add(table, "%s", original.destination.text);
	if (new_source && new_destination)
		tp_table_add(table, "from %s to %s", nat.source.text, nat.destination.text);
	else if (new_source)
		tp_table_add(table, "from %s", nat.source.text);
	else if (new_destination)
		tp_table_add(table, "to %s", nat.destination.text);
	else
		tp_table_add(table, "-");
}

static void add_policy(struct tp_table *table, const json_t *session)
{
	const char *policy = tp_text_at(session, "policy");

	if (json_is_string(json_object_get(session, "gateway")))
		tp_table_add(table, "%s (%s gateway)", policy, tp_text_at(session, "gateway"));
	else if (json_is_string(json_object_get(session, "user")))
		tp_table_add(table, "%s (user %s)", policy, tp_text_at(session, "user"));
	else
		tp_table_add(table, "%s", policy);
}

static void add_traffic(struct tp_table *table, const json_t *session, const char *unit)
{
	tp_table_add(table, "%lld/%lld", tp_number_at(json_object_get(session, "to-server"), unit),
		     tp_number_at(json_object_get(session, "to-client"), unit));
}

static bool is_express(const json_t *session, const char *direction)
{
	return json_is_true(json_object_get(json_object_get(session, direction), "express"));
}

static void add_express(struct tp_table *table, const json_t *session)
{
	static const char *const modes[2][2] = {{"off", "to-client"}, {"to-server", "both"}};
	const char *mode =
		modes[is_express(session, "to-server")][is_express(session, "to-client")];
	char *reasons = tp_list_at(session, "why-not-express");
	char *inspectors = tp_list_at(session, "inspectors");

	/* Inspection is the last of the reasons, so its inspectors can follow them. */
	if (json_is_string(json_object_get(session, "dropped-as")))
		tp_table_add(table, "%s (dropped as %s)", mode, tp_text_at(session, "dropped-as"));
	else if (json_array_size(json_object_get(session, "inspectors")) > 0)
		tp_table_add(table, "%s (%s: %s)", mode, reasons, inspectors);
	else if (json_array_size(json_object_get(session, "why-not-express")) > 0)
		tp_table_add(table, "%s (%s)", mode, reasons);
	else
		tp_table_add(table, "%s", mode);
	free(reasons);
	free(inspectors);
}

static void add_row(struct tp_table *table, const json_t *session)
{
	tp_table_add(table, "%s", tp_text_at(session, "protocol"));
	add_endpoints(table, session);
	tp_table_add(table, "%s", tp_text_at(session, "state"));
	add_policy(table, session);
	tp_table_add(table, "%llds", tp_number_at(session, "age"));
	add_traffic(table, session, "packets");
	add_traffic(table, session, "bytes");
	tp_table_add(table, "%s", tp_text_at(session, "application"));
	add_express(table, session);
}

static void list_session(struct listing *listing, const json_t *session)
{
	listing->count++;
	if (listing->json) {
		fputs(listing->count == 1 ? "{\"sessions\":[" : ",", stdout);
		tp_print_json(session);
		return;
	}
	if (!listing->table)
		listing->table = tp_table_create(stdout, columns, TP_COUNT(columns));
	add_row(listing->table, session);
	if (listing->count % PAGE == 0)
		tp_table_flush(listing->table);
}

static bool list_pages(const struct tp_invocation *invocation, struct listing *listing)
{
	json_t *params = tp_option_parameters(invocation);
	bool at_end = false;

	while (!at_end && !ferror(stdout)) {
		long long wanted = listing->limit - listing->count;

		json_object_set_new(params, "limit", json_integer(wanted < PAGE ? wanted : PAGE));

		json_t *page = tp_query(invocation, "sessions.list", json_incref(params));
		json_t *cursor = json_object_get(page, "cursor"), *session;
		size_t index;

		if (!page)
			break;
		json_array_foreach (json_object_get(page, "sessions"), index, session)
			list_session(listing, session);
		at_end = !json_is_integer(cursor) || listing->count >= listing->limit;
		json_object_set(params, "cursor", cursor);
		json_decref(page);
	}
	json_decref(params);
	return at_end;
}

static enum tp_exit list_sessions(const struct tp_invocation *invocation)
{
	struct listing listing = {.json = invocation->json,
				  .limit = tp_option_number(invocation, "--limit", LLONG_MAX)};
	bool complete = list_pages(invocation, &listing);

	if (listing.table)
		tp_table_finish(listing.table);
	/* Broken-off JSON stays unclosed, so that no script takes it for the whole table. */
	if (!complete)
		return TP_EXIT_FAILURE;
	if (listing.count == 0)
		puts(listing.json ? "{\"sessions\":[]}" : "No session is open that matches.");
	else if (listing.json)
		puts("]}");
	return TP_EXIT_SUCCESS;
}

enum tp_exit tp_command_show_sessions(const struct tp_invocation *invocation)
{
	if (tp_option_value(invocation, "--by"))
		return tp_present(
			invocation,
			tp_query(invocation, "sessions.top", tp_option_parameters(invocation)),
			tp_print_talkers);
	if (tp_option_value(invocation, "--sort"))
		return tp_wrong_usage(invocation, "--sort needs --by");
	return list_sessions(invocation);
}

static void print_cleared(const json_t *result)
{
	long long ended = tp_number_at(result, "ended");

	tp_say("Ended %lld session%s.", ended, tp_plural(ended));
}

enum tp_exit tp_command_clear_sessions(const struct tp_invocation *invocation)
{
	json_t *params = tp_option_parameters(invocation);
	bool wants_all = tp_flag_at(params, "all");
	size_t count = json_object_size(params) - (json_object_get(params, "tenant") != NULL);

	if (wants_all ? count > 1 : count == 0) {
		json_decref(params);
		return tp_wrong_usage(invocation,
				      "give either filters, such as --source, or --all");
	}
	return tp_present(invocation, tp_query(invocation, "sessions.clear", params),
			  print_cleared);
}
