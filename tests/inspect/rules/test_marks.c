/* What rules remember: flowbits, flowint, xbits and thresholds. */
#include "base/heap.h"
#include "inspect/rules/fixture.h"
#include "inspect/rules/match/memory.h"

/* Each time from a book of its own, since marks outlive books. */
static bool mark(struct scene *scene, const char *options)
{
	struct tp_rule_book *book = load_options(options);
	bool had_room = tp_rule_set_marks(book->rules, &scene->subject, &scene->budget);

	tp_rule_book_free(book);
	return had_room;
}

static void marks_are_read_as_they_were_left(void **state)
{
	static const struct {
		const char *change, *holding, *failing;
	} steps[] = {
		{"", "flowbits:isnotset,a;", "flowbits:isset,a;"},
		{"flowbits:set,a;", "flowbits:isset,a;", "flowbits:isset,a; flowbits:isset,b;"},
		{"flowbits:toggle,b;", "flowbits:isset,c|b|d;", "flowbits:isset,c|d;"},
		{"flowbits:toggle,a;", "flowbits:isnotset,b|a;", "flowbits:isnotset,b;"},
		{"flowbits:unset,b;", "flowbits:isnotset,b;", "flowbits:isset,a|b;"},
		{"flowint:n,+,2;", "flowint:n,==,2;", "flowbits:isset,n;"},
		{"flowint:m,=,5; flowint:n,+,m;", "flowint:n,>,m;", "flowint:n,<=,6;"},
		{"flowint:n,-,7;", "flowint:n,isset; flowint:n,<,1;", "flowint:other,<,1;"},
		{"hostbits:set,h;", "xbits:isset,h,track ip_src;", "hostbits:isset,h,dst;"},
		{"xbits:set,p,track ip_pair;", "xbits:isset,p,track ip_pair;", "hostbits:isset,p;"},
		{"hostbits:toggle,h;", "hostbits:isnotset,h;", "hostbits:isset,h;"},
	};

	for (size_t i = 0; i < TP_COUNT(steps); i++) {
		assert_true(mark(*state, steps[i].change));
		assert_outcome(*state, steps[i].holding, TP_MATCH_FOUND);
		assert_outcome(*state, steps[i].failing, TP_MATCH_NOT_YET);
	}
}

static void an_xbit_follows_its_host_until_it_expires(void **state)
{
	struct scene *scene = *state;

	mark(scene, "xbits:set,a,track ip_src,expire 2;");
	scene->subject.direction = TP_TO_CLIENT;
	scene->subject.now_ms = 2000;
	assert_outcome(scene, "xbits:isset,a,track ip_dst;", TP_MATCH_FOUND);
	scene->subject.now_ms++;
	assert_outcome(scene, "xbits:isset,a,track ip_dst;", TP_MATCH_NOT_YET);
}

static void another_realm_has_its_own_xbits_and_thresholds(void **state)
{
	struct scene *scene = *state;
	struct tp_rule_book *book =
		load_options("threshold:type limit,track by_src,count 1,seconds 9;");

	mark(scene, "xbits:set,a,track ip_src;");
	assert_int_equal(tp_rule_count_match(book->rules, &scene->subject), TP_THRESHOLD_ALERTS);
	scene->flow.realm++;
	assert_outcome(scene, "xbits:isset,a,track ip_src;", TP_MATCH_NOT_YET);
	assert_int_equal(tp_rule_count_match(book->rules, &scene->subject), TP_THRESHOLD_ALERTS);
	scene->flow.realm--;
	assert_outcome(scene, "xbits:isset,a,track ip_src;", TP_MATCH_FOUND);
	assert_int_equal(tp_rule_count_match(book->rules, &scene->subject), TP_THRESHOLD_MUTES);
	tp_rule_book_free(book);
}

static void a_mark_without_memory_is_reported(void **state)
{
	struct scene *scene = *state;

	scene->budget.limit = 0;
	assert_false(mark(scene, "flowbits:set,a;"));
}

/* A letter for each match, by its outcome. At a blank, the period passes. At a bar, the source
 * changes. */
static void thresholds_count_matches_in_a_period(void **state)
{
	static const struct {
		const char *options, *outcomes;
	} rows[] = {
		{"", "AAA"},
		{"threshold:type limit,track by_src,count 2,seconds 9;", "AAMM AAM|A"},
		{"threshold:type threshold,track by_src,count 2,seconds 9;", "IAIAI IA"},
		{"threshold:type both,track by_dst,count 2,seconds 9;", "IAMM I|AM"},
		{"threshold:type both,track by_both,count 2,seconds 9;", "I|IA"},
		{"threshold:seconds 9, count 1, track by_rule, type limit;", "A|M"},
		{"detection_filter:track by_src,count 2,seconds 9;", "IIAA IIA"},
	};
	struct scene *scene = *state;

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		struct tp_rule_book *book = load_options(rows[i].options);

		scene->subject.now_ms += 10000;
		for (const char *at = rows[i].outcomes; *at; at++) {
			if (*at == ' ')
				scene->subject.now_ms += 10000;
			else if (*at == '|')
				scene->flow.ends.source.value++;
			else if ("AMI"[tp_rule_count_match(book->rules, &scene->subject)] != *at)
				fail_msg("%s differs at %s", rows[i].options, at);
		}
		tp_rule_book_free(book);
	}
}

static void a_full_memory_alerts_and_takes_the_newest_bit(void **state)
{
	struct scene *scene = *state;
	struct tp_rule_book *book = load_options(
		"hostbits:set,a; threshold:type both,track by_src,count 2,seconds 60;");
	size_t alerts = 0;

	for (size_t i = 0; i < (size_t)2 * TP_RULE_MEMORY_ENTRIES; i++) {
		scene->flow.ends.source.value++;
		tp_rule_set_marks(book->rules, &scene->subject, &scene->budget);
		alerts += tp_rule_count_match(book->rules, &scene->subject) == TP_THRESHOLD_ALERTS;
	}
	assert_in_range(alerts, TP_RULE_MEMORY_ENTRIES, TP_RULE_MEMORY_ENTRIES * 11 / 10);
	assert_outcome(scene, "hostbits:isset,a;", TP_MATCH_FOUND);
	tp_rule_book_free(book);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(marks_are_read_as_they_were_left),
		SCENE_TEST(an_xbit_follows_its_host_until_it_expires),
		SCENE_TEST(another_realm_has_its_own_xbits_and_thresholds),
		SCENE_TEST(a_mark_without_memory_is_reported),
		SCENE_TEST(thresholds_count_matches_in_a_period),
		SCENE_TEST(a_full_memory_alerts_and_takes_the_newest_bit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
