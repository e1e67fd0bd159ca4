/* turnpike show sessions. It holds one page at a time, however large the table is. */
#include "base/heap.h"
#include "cli/query.h"
#include "cli/table.h"

#include <stdlib.h>
#include <string.h>

static const struct tp_column columns[] = {
	{"PROTO", TP_LEFT},  {"SOURCE", TP_LEFT},  {"DESTINATION", TP_LEFT}, {"NAT", TP_LEFT},
	{"STATE", TP_LEFT},  {"POLICY", TP_LEFT},  {"AGE", TP_RIGHT},        {"PACKETS", TP_RIGHT},
	{"BYTES", TP_RIGHT}, {"EXPRESS", TP_LEFT},
};

/* Nothing is printed before the first session, so a failure to start leaves no output. */
struct listing {
	bool json;
	size_t count;
	struct tp_table *table;
};

struct endpoint_text {
	char text[64];
};

static struct endpoint_text endpoint_text(const json_t *endpoints, const char *address_key,
					  const char *port_key, bool has_ports)
{
	const char *address = tp_text_at(endpoints, address_key);
	long long port = tp_number_at(endpoints, port_key);
	struct endpoint_text out;

	if (!has_ports)
		snprintf(out.text, sizeof(out.text), "%s", address);
	else if (strchr(address, ':'))
		snprintf(out.text, sizeof(out.text), "[%s]:%lld", address, port);
	else
		snprintf(out.text, sizeof(out.text), "%s:%lld", address, port);
	return out;
}

struct flow_text {
	struct endpoint_text source, destination;
};

static struct flow_text flow_text(const json_t *session, const char *key)
{
	const json_t *endpoints = json_object_get(session, key);
	const char *protocol = tp_text_at(session, "protocol");
	bool has_ports = strcmp(protocol, "tcp") == 0 || strcmp(protocol, "udp") == 0;

	return (struct flow_text){
		endpoint_text(endpoints, "source", "source-port", has_ports),
		endpoint_text(endpoints, "destination", "destination-port", has_ports),
	};
}

static void add_endpoints(struct tp_table *table, const json_t *session)
{
	struct flow_text original = flow_text(session, "original");
	struct flow_text nat = flow_text(session, "translated");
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

	if (json_array_size(json_object_get(session, "why-not-express")) > 0)
		tp_table_add(table, "%s (%s)", mode, reasons);
	else
		tp_table_add(table, "%s", mode);
	free(reasons);
}

static void add_row(struct tp_table *table, const json_t *session)
{
	tp_table_add(table, "%s", tp_text_at(session, "protocol"));
	add_endpoints(table, session);
	tp_table_add(table, "%s", tp_text_at(session, "state"));
	tp_table_add(table, "%s", tp_text_at(session, "policy"));
	tp_table_add(table, "%llds", tp_number_at(session, "age"));
	add_traffic(table, session, "packets");
	add_traffic(table, session, "bytes");
	add_express(table, session);
}

static void list_session(struct listing *listing, const json_t *session)
{
	enum {
		ROWS_PER_PART = 1000
	};

	listing->count++;
	if (listing->json) {
		fputs(listing->count == 1 ? "{\"sessions\":[" : ",", stdout);
		tp_print_json(session);
		return;
	}
	if (!listing->table)
		listing->table = tp_table_create(stdout, columns, TP_COUNT(columns));
	add_row(listing->table, session);
	if (listing->count % ROWS_PER_PART == 0)
		tp_table_flush(listing->table);
}

static bool list_pages(const struct tp_invocation *invocation, struct listing *listing)
{
	json_t *params = json_object();
	json_t *page;
	bool at_end = false;

	while (!at_end && !ferror(stdout) &&
	       (page = tp_query(invocation, "sessions.list", params))) {
		json_t *cursor = json_object_get(page, "cursor");
		const json_t *session;
		size_t index;

		json_array_foreach (json_object_get(page, "sessions"), index, session)
			list_session(listing, session);
		at_end = !json_is_integer(cursor);
		json_object_set(params, "cursor", cursor);
		json_decref(page);
	}
	json_decref(params);
	return at_end;
}

enum tp_exit tp_command_show_sessions(const struct tp_invocation *invocation)
{
	struct listing listing = {.json = invocation->json};
	bool complete = list_pages(invocation, &listing);

	if (listing.table)
		tp_table_finish(listing.table);
	/* Broken-off JSON stays unclosed, so that no script takes it for the whole table. */
	if (!complete)
		return TP_EXIT_FAILURE;
	if (listing.count == 0)
		puts(listing.json ? "{\"sessions\":[]}" : "No session is open.");
	else if (listing.json)
		puts("]}");
	return TP_EXIT_SUCCESS;
}
