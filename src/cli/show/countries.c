/* turnpike show countries, and turnpike countries reload. */
#include "cli/query.h"
#include "cli/text.h"

static void print_database(const json_t *result)
{
	const json_t *database = json_object_get(result, "country-database"),
		     *ranges = json_object_get(database, "ranges");

	if (!json_is_object(database)) {
		tp_say("No country database is configured.");
		return;
	}
	tp_say("File       %s", tp_text_at(database, "file"));
	if (tp_number_at(database, "countries") == 0) {
		tp_say("Problem    %s; no address has a country", tp_text_at(database, "error"));
		return;
	}
	tp_say("Database   %s, built %s", tp_text_at(database, "type"),
	       tp_text_at(database, "built"));
	tp_say("Loaded     %s", tp_text_at(database, "loaded"));
	tp_say("Countries  %lld, in %lld IPv4 and %lld IPv6 ranges",
	       tp_number_at(database, "countries"), tp_number_at(ranges, "ipv4"),
	       tp_number_at(ranges, "ipv6"));
	if (!tp_flag_at(database, "current"))
		tp_say("Problem    %s; the last good database stays in force",
		       tp_text_at(database, "error"));
}

enum tp_exit tp_command_show_countries(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "countries.get", NULL), print_database);
}

static void print_reload(const json_t *result)
{
	print_database(result);
	tp_say("Sessions   %lld ended", tp_number_at(result, "ended"));
}

enum tp_exit tp_command_countries_reload(const struct tp_invocation *invocation)
{
	return tp_present(invocation, tp_query(invocation, "countries.reload", NULL), print_reload);
}
