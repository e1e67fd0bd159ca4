/* Blocks, feeds and countries, as new flows and open sessions meet them. */
#include "pipeline/fixture.h"

#include "config/list_line.h"
#include "pipeline/list_change.h"
#include "policy/shadow.h"

#include <stdlib.h>

#define ALL "{'name': 'all', 'action': 'permit', 'log': ['close']}"
#define LISTS "'feeds': {'a': {}, 'b': {}}, 'countries': {'file': 'world'}, "
#define DENY(match) LISTS "'policies': [{'name': 'no', 'action': 'deny', " match "}, " ALL "]"
#define BOTH_NATS \
	"'nat': {'destination': [{'name': 'd', 'destination': ['198.51.100.99']," \
	"                         'translate': {'address': '198.51.100.7'}}]," \
	"        'source': [{'name': 's', 'translate': {'address': '203.0.113.9'}}]}"

/* `entries` are addresses, prefixes and ranges, with spaces between them. */
static struct tp_list *list_of(enum tp_list_kind kind, const char *name, const char *entries)
{
	struct tp_address_list_builder builder = {0};
	char *text = tp_format("%s", entries), *rest = text;
	struct tp_list_entry entry;

	for (const char *word; (word = strtok_r(rest, " ", &rest));) {
		assert_true(tp_list_entry_parse(word, &entry));
		tp_address_list_add(&builder, entry.family, entry.range);
	}
	free(text);
	return tp_list_create(kind, name, tp_address_list_finish(&builder));
}

/* Takes `list`. */
static uint64_t change(struct firewall *firewall, struct tp_list *list)
{
	uint64_t ended =
		tp_list_change(firewall->pipeline, NULL, list, firewall_patience(firewall));

	tp_list_release(list);
	return ended;
}

static uint64_t block(struct firewall *firewall, const char *entries)
{
	return change(firewall, list_of(TP_LIST_BLOCKS, "", entries));
}

static uint64_t fill(struct firewall *firewall, const char *feed, const char *entries)
{
	return change(firewall, list_of(TP_LIST_FEED, feed, entries));
}

/* Makes the world one country. */
static uint64_t locate(struct firewall *firewall, const char *code, const char *entries)
{
	struct tp_list *list = list_of(TP_LIST_COUNTRIES, "world", entries);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		size_t count = list->addresses.counts[family];

		list->countries[family] = tp_allocate(count, sizeof(tp_country));
		for (size_t i = 0; i < count; i++)
			list->countries[family][i] = tp_country_parse(code, 2);
	}
	return change(firewall, list);
}

static struct packet from_client(unsigned client)
{
	char address[INET6_ADDRSTRLEN];

	snprintf(address, sizeof(address), "10.1.%u.%u", client / 256, client % 256);
	return udp(end_at(address, 40000), servers[TP_IPV4]);
}

static void a_block_ends_and_bars_a_host_at_either_end(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct packet out = udp(clients[family], servers[family]),
			      in = udp(servers[family], dmz_hosts[family]),
			      other = udp(clients[family], dmz_hosts[family]);

		assert_true(passes(firewall, out) && passes(firewall, in) &&
			    passes(firewall, other));
		assert_int_equal(block(firewall, servers[family].address), 2);
		assert_fate(send_packet(firewall, out), TP_DROP_BLOCKED);
		assert_fate(send_packet(firewall, in), TP_DROP_BLOCKED);
		assert_int_equal(firewall->frame_count, 0);
		assert_true(passes(firewall, answer_to(other)));
		assert_int_equal(block(firewall, ""), 0);
		assert_true(passes(firewall, out));
	}
}

static void a_blocked_host_cannot_ping_the_firewall_even_after_a_commit(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct packet question = ping(clients[TP_IPV4], end_at("10.0.1.1", 0));

	assert_fate(send_packet(firewall, question), TP_PASS);
	block(firewall, "10.1.0.0/24");
	firewall_commit(firewall, NO_CHANGES);
	assert_fate(send_packet(firewall, question), TP_DROP_BLOCKED);
}

static void a_blocked_host_s_strays_and_errors_count_as_blocked(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct end router = end_at("198.51.100.1", 80);

	assert_true(passes(firewall, from_client(1)));

	struct datagram error = build_error(router.address, TIME_EXCEEDED, only_output(firewall));

	assert_fate(send_datagram(firewall, &error), TP_PASS);
	assert_int_equal(block(firewall, router.address), 0);
	assert_fate(send_datagram(firewall, &error), TP_DROP_BLOCKED);
	assert_fate(send_packet(firewall, answer_to(syn(clients[TP_IPV4], router))),
		    TP_DROP_BLOCKED);
}

static void a_block_holds_before_and_after_nat(UNUSED void **state)
{
	static const char *const addresses[] = {"10.1.0.10", "198.51.100.99", "198.51.100.7"};
	struct firewall *firewall = firewall_start(BOTH_NATS);
	struct packet packet = udp(clients[TP_IPV4], end_at("198.51.100.99", 80));

	for (size_t i = 0; i < TP_COUNT(addresses); i++) {
		block(firewall, "");
		assert_fate(send_packet(firewall, packet), TP_PASS);
		assert_int_equal(block(firewall, addresses[i]), 1);
		assert_fate(send_packet(firewall, packet), TP_DROP_BLOCKED);
	}
}

static void a_block_of_a_source_nat_address_bars_nobody_behind_it(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(BOTH_NATS);

	assert_fate(send_packet(firewall, from_client(1)), TP_PASS);
	assert_int_equal(block(firewall, "203.0.113.9"), 0);
	assert_fate(send_packet(firewall, from_client(2)), TP_PASS);
}

static void a_feed_ends_what_it_denies_and_the_rest_stay_express(UNUSED void **state)
{
	struct firewall *firewall = firewall_start_with(
		(struct setup){.express_cores = 2, .slow_cores = 2}, DENY("'source': ['feed/a']"));

	for (unsigned i = 0; i < 512; i++)
		assert_true(passes(firewall, from_client(i)) && passes(firewall, from_client(i)));
	assert_int_equal(fill(firewall, "b", "10.0.0.0/8"), 0);
	assert_int_equal(fill(firewall, "a", "10.1.1.0/24 198.51.100.7"), 256);

	uint64_t express = totals_of(firewall).express;

	for (unsigned i = 0; i < 512; i++)
		assert_fate(send_packet(firewall, from_client(i)),
			    i < 256 ? TP_PASS : TP_DROP_POLICY_DENY);
	assert_int_equal(totals_of(firewall).express, express + 256);
}

static void leaving_an_excepted_feed_ends_a_session(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(DENY("'destination-except': ['feed/b']"));

	assert_fate(send_packet(firewall, from_client(1)), TP_DROP_POLICY_DENY);
	fill(firewall, "b", "198.51.100.7");
	assert_true(passes(firewall, from_client(1)));
	assert_int_equal(fill(firewall, "b", ""), 1);
}

static void a_policy_sees_the_translated_destination(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(DENY("'destination': ['feed/a']") "," BOTH_NATS);

	assert_fate(send_packet(firewall, udp(clients[TP_IPV4], end_at("198.51.100.99", 80))),
		    TP_PASS);
	assert_int_equal(fill(firewall, "a", "198.51.100.99"), 0);
	assert_int_equal(fill(firewall, "a", "198.51.100.7"), 1);
}

static void a_nat_rule_follows_a_feed(UNUSED void **state)
{
	struct firewall *firewall =
		firewall_start(LISTS "'nat': {'source': [{'name': 's', 'source': ['feed/a'],"
				     "                    'translate': 'interface'}]}");
	struct packet packet = from_client(1);

	assert_true(passes(firewall, packet));
	assert_int_equal(fill(firewall, "a", packet.from.address), 1);
	assert_true(passes_as(firewall, packet, end_at("203.0.113.1", 40000), packet.to));
}

static void a_host_that_changes_country_loses_its_sessions(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(DENY("'destination': ['country/AQ']"));
	struct packet packet = udp(clients[TP_IPV6], servers[TP_IPV6]);

	locate(firewall, "DE", "2001:db8:ff::/48");
	assert_true(passes(firewall, packet));
	assert_int_equal(locate(firewall, "FR", "2001:db8:ff::/48"), 0);
	assert_int_equal(locate(firewall, "AQ", "2001:db8:ff::/48"), 1);
	assert_fate(send_packet(firewall, packet), TP_DROP_POLICY_DENY);
}

static void assert_ended_for(const struct firewall *firewall, enum tp_end_reason reason)
{
	assert_int_equal(firewall->event_count, 1);
	assert_int_equal(firewall->events[0].end_reason, reason);
}

static void closing_events_name_the_kind_of_list(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(DENY("'source': ['feed/a', 'country/AQ']"));

	send_packet(firewall, from_client(1));
	block(firewall, "10.1.0.1");
	assert_ended_for(firewall, TP_END_BLOCKED);
	send_packet(firewall, from_client(2));
	fill(firewall, "a", "10.1.0.2");
	assert_ended_for(firewall, TP_END_FEED);
	send_packet(firewall, from_client(3));
	locate(firewall, "AQ", "10.1.0.3");
	assert_ended_for(firewall, TP_END_COUNTRY);
}

static void a_session_that_stays_follows_its_new_policy(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(
		LISTS "'policies': [{'name': 'watch', 'source': ['feed/a'],"
		      "              'action': 'permit', 'express': 'off'}, " ALL "]");

	assert_true(passes(firewall, from_client(1)));
	assert_int_equal(fill(firewall, "a", "10.1.0.1"), 0);
	assert_true(passes(firewall, from_client(1)) && passes(firewall, from_client(1)));
	assert_int_equal(totals_of(firewall).express, 0);
	assert_int_equal(totals_of(firewall).opened, 1);
}

static void a_change_that_touches_no_session_costs_the_cores_nothing(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(DENY("'source': ['feed/a']"));

	assert_true(passes(firewall, from_client(1)));
	fill(firewall, "a", "10.1.0.2-10.1.255.255");
	assert_int_equal(firewall->pipeline->slow[0]->sweep.number, 0);
}

/* The other configuration has the feeds in another order. */
static void a_prepared_commit_gets_the_changes_that_overtake_it(UNUSED void **state)
{
	struct firewall *other = firewall_start(
				"'feeds': {'b': {}, 'a': {}}, 'policies': [{'name': 'no', 'action':"
				" 'deny', 'source': ['feed/a', 'feed/b']}, " ALL "]"),
			*firewall = firewall_start(LISTS NO_CHANGES);
	struct tp_patience patience = firewall_patience(firewall);
	struct tp_error error;

	for (unsigned i = 1; i <= 3; i++)
		assert_true(passes(firewall, from_client(i)));
	fill(firewall, "b", "10.1.0.1");

	struct tp_snapshot *candidate =
		tp_commit_prepare(firewall->pipeline, other->config, patience, &error);
	struct tp_list *late = list_of(TP_LIST_FEED, "a", "10.1.0.2");

	assert_int_equal(tp_list_change(firewall->pipeline, candidate, late, patience), 0);
	tp_list_release(late);
	assert_int_equal(tp_commit_activate(firewall->pipeline, candidate, patience), 2);
	assert_true(passes(firewall, answer_to(from_client(3))));
}

static void shadows_do_not_depend_on_what_a_list_holds(UNUSED void **state)
{
	static const struct {
		const char *earlier, *later;
		bool is_covered;
	} pairs[] = {
		{"'source': ['feed/a']", "'source': ['feed/a']", true},
		{"'source': ['feed/a', 'feed/b']", "'source': ['feed/b']", true},
		{"'source': ['any']", "'source': ['country/DE']", true},
		{"'source': ['feed/a', '10.0.0.0/8']", "'source': ['10.1.0.0/16']", true},
		{"'source': ['feed/a', '10.0.0.0/8']", "'source': ['feed/a', '10.0.0.1']", true},
		{"'source': ['feed/a', 'any']", "'source': ['feed/b']", true},
		{"'source-except': ['feed/a']", "'source-except': ['feed/a', 'feed/b']", true},
		{"'source': ['feed/a']", "'source': ['10.0.0.1']", false},
		{"'source': ['feed/a']", "'source': ['feed/b']", false},
		{"'source': ['feed/a']", "'source': ['feed/a', '10.0.0.1']", false},
		{"'source': ['feed/a']", "'destination': ['feed/a']", false},
		{"'source': ['country/DE']", "'source': ['country/DE', 'country/FR']", false},
		{"'source': ['10.0.0.0/8']", "'source': ['feed/a']", false},
		{"'source-except': ['feed/b']", "'source': ['10.0.0.1']", false},
		{"'source-except': ['10.0.0.1']", "'source': ['feed/a']", false},
	};
	struct firewall *firewall = firewall_start(LISTS NO_CHANGES);

	fill(firewall, "a", "10.0.0.0/8");
	for (size_t i = 0; i < TP_COUNT(pairs); i++) {
		char *changes = tp_format(LISTS "'policies': [{'name': 'x', 'action': 'deny', %s},"
						"             {'name': 'y', 'action': 'deny', %s}]",
					  pairs[i].earlier, pairs[i].later);

		firewall_commit(firewall, changes);
		free(changes);
		if ((tp_find_covering_rule(&firewall->pipeline->snapshot->policies, 1) == 0) !=
		    pairs[i].is_covered)
			fail_msg("%s before %s", pairs[i].earlier, pairs[i].later);
	}
}

/* The model has 32 clients, so a set of them is a word. Names stand for such sets. */
enum {
	CLIENTS = 32,
	RULES = 6,
};

enum name {
	FEED_A,
	FEED_B,
	GERMANY,
	FRANCE,
	LOW,
	MIDDLE,
	GROUP,
	NAMES,
};

static const char *const names[NAMES] = {
	"feed/a", "feed/b", "country/DE", "country/FR", "10.1.0.0/29", "10.1.0.6-10.1.0.17",
	"group",
};

struct model {
	uint32_t clients_of[NAMES];
	struct {
		unsigned source, except; /* A bit for each name. */
		bool permits;
	} rules[RULES];
};

static uint32_t clients_named(const struct model *model, unsigned chosen)
{
	uint32_t all = 0;

	if (chosen >> GROUP & 1)
		chosen |= 1 << FEED_B | 1 << LOW;
	for (enum name name = 0; name < NAMES; name++)
		all |= chosen >> name & 1 ? model->clients_of[name] : 0;
	return all;
}

static uint32_t permitted_by(const struct model *model)
{
	uint32_t permitted = 0;

	for (unsigned i = RULES; i-- > 0;) {
		unsigned source = model->rules[i].source;
		uint32_t matched = (source ? clients_named(model, source) : UINT32_MAX) &
				   ~clients_named(model, model->rules[i].except);

		permitted = model->rules[i].permits ? permitted | matched : permitted & ~matched;
	}
	return permitted;
}

static void write_names(FILE *out, const char *key, unsigned chosen)
{
	if (chosen != 0)
		fprintf(out, ", '%s': [", key);
	for (enum name name = 0; name < NAMES; name++)
		if (chosen >> name & 1)
			fprintf(out, "'%s'%s", names[name], chosen >> name > 1 ? ", " : "]");
}

static unsigned a_few_names(uint64_t *seed)
{
	unsigned some = random_below(seed, 1 << NAMES);

	return some & random_below(seed, 1 << NAMES);
}

static uint64_t commit_random_rules(struct firewall *firewall, struct model *model, uint64_t *seed)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fputs(LISTS "'addresses': {'group': ['feed/b', '10.1.0.0/29']}, 'policies': [", out);
	for (unsigned i = 0; i < RULES; i++) {
		model->rules[i].source = a_few_names(seed);
		model->rules[i].except = a_few_names(seed);
		model->rules[i].permits = random_below(seed, 2);
		fprintf(out, "{'name': 'r%u', 'action': '%s'", i,
			model->rules[i].permits ? "permit" : "deny");
		write_names(out, "source", model->rules[i].source);
		write_names(out, "source-except", model->rules[i].except);
		fputs(i + 1 < RULES ? "}, " : "}]", out);
	}
	fclose(out);

	uint64_t ended = firewall_commit(firewall, text);

	free(text);
	return ended;
}

static uint64_t change_random_list(struct firewall *firewall, struct model *model, uint64_t *seed)
{
	enum name name = random_below(seed, FRANCE + 1);
	uint32_t members = random_below(seed, UINT32_MAX);
	char entries[CLIENTS * sizeof("10.1.0.31")] = "", *end = entries;

	for (unsigned i = 0; i < CLIENTS; i++)
		if (members >> i & 1)
			end += sprintf(end, " 10.1.0.%u", i);
	if (name >= GERMANY)
		model->clients_of[GERMANY] = model->clients_of[FRANCE] = 0;
	model->clients_of[name] = members;
	return (name >= GERMANY ? locate : fill)(firewall, strchr(names[name], '/') + 1, entries);
}

static void random_rules_and_lists_agree_with_a_model(UNUSED void **state)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);
	struct model model = {.clients_of = {[LOW] = 0xff, [MIDDLE] = 0x3ffc0}};
	uint32_t open = 0;
	uint64_t seed = 5;

	for (unsigned round = 0; round < 400; round++) {
		uint64_t ended = round % 8 == 0 ? commit_random_rules(firewall, &model, &seed)
						: change_random_list(firewall, &model, &seed);
		uint32_t permitted = permitted_by(&model);

		assert_int_equal(ended, __builtin_popcount(open & ~permitted));
		for (unsigned i = 0; i < CLIENTS; i++)
			assert_fate(send_packet(firewall, from_client(i)),
				    permitted >> i & 1 ? TP_PASS : TP_DROP_POLICY_DENY);
		open = permitted;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(a_block_ends_and_bars_a_host_at_either_end),
		FIREWALL_TEST(a_blocked_host_cannot_ping_the_firewall_even_after_a_commit),
		FIREWALL_TEST(a_blocked_host_s_strays_and_errors_count_as_blocked),
		FIREWALL_TEST(a_block_holds_before_and_after_nat),
		FIREWALL_TEST(a_block_of_a_source_nat_address_bars_nobody_behind_it),
		FIREWALL_TEST(a_feed_ends_what_it_denies_and_the_rest_stay_express),
		FIREWALL_TEST(leaving_an_excepted_feed_ends_a_session),
		FIREWALL_TEST(a_policy_sees_the_translated_destination),
		FIREWALL_TEST(a_nat_rule_follows_a_feed),
		FIREWALL_TEST(a_host_that_changes_country_loses_its_sessions),
		FIREWALL_TEST(closing_events_name_the_kind_of_list),
		FIREWALL_TEST(a_session_that_stays_follows_its_new_policy),
		FIREWALL_TEST(a_change_that_touches_no_session_costs_the_cores_nothing),
		FIREWALL_TEST(a_prepared_commit_gets_the_changes_that_overtake_it),
		FIREWALL_TEST(shadows_do_not_depend_on_what_a_list_holds),
		FIREWALL_TEST(random_rules_and_lists_agree_with_a_model),
	};

	return cmocka_run_group_tests(tests, start_eal, NULL);
}
