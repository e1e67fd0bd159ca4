/* When schedules run, and what is refused of them, of rates and of users. */
#include "base/calendar.h"
#include "base/heap.h"
#include "base/rate.h"
#include "config/schedule.h"
#include "config/warnings.h"
#include "fixture.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BERLIN "'time-zone': 'Europe/Berlin', "
#define SCHEDULE(keys) "'schedules': {'s': {" keys "}}"
#define POLICY(keys) "'policies': [{'name': 'p', 'action': 'permit', " keys "}]"

static int64_t moment(const char *text)
{
	int64_t unix_s;

	assert_true(tp_moment_parse(text, &unix_s));
	return unix_s;
}

/* From `start` on, the schedule is off and then changes at just these moments. */
static void assert_changes(const char *keys, const char *start, const char *const *changes)
{
	struct tp_config *config = load_document(document_with(keys));
	const struct tp_schedule_config *schedule = config->schedules;
	int64_t now = moment(start);

	for (bool runs = false; *changes; changes++, runs = !runs) {
		int64_t change = moment(*changes);

		assert_int_equal(tp_schedule_next_change(schedule, now), change);
		for (; now < change; now += 599)
			assert_int_equal(tp_schedule_runs_at(schedule, now), runs);
		assert_int_equal(tp_schedule_runs_at(schedule, change - 1), runs);
		assert_int_equal(tp_schedule_runs_at(schedule, now = change), !runs);
	}
	tp_config_free(config);
}

#define CHANGES(keys, start, ...) \
	assert_changes(SCHEDULE(keys), start, (const char *const[]){__VA_ARGS__, NULL})

static void office_hours_follow_summer_time(UNUSED void **state)
{
	CHANGES(BERLIN "'weekly': [{'days': ['mon', 'fri'], 'start': '08:00', 'end': '17:30'}]",
		"2027-03-25T00:00Z", "2027-03-26T07:00Z", "2027-03-26T16:30Z", "2027-03-29T06:00Z",
		"2027-03-29T15:30Z");
}

static void a_night_belongs_to_the_day_on_which_it_starts(UNUSED void **state)
{
	CHANGES("'time-zone': 'Asia/Kolkata',"
		"'weekly': [{'days': ['sun'], 'start': '22:00', 'end': '06:00:30'}]",
		"2027-01-01T00:00Z", "2027-01-03T22:00+05:30", "2027-01-04T06:00:30+05:30",
		"2027-01-10T22:00+05:30");
}

static void a_skipped_time_comes_with_the_jump(UNUSED void **state)
{
	CHANGES(BERLIN "'weekly': [{'start': '02:30', 'end': '04:00'}]", "2027-03-27T12:00Z",
		"2027-03-28T01:00Z", "2027-03-28T02:00Z");
	CHANGES(BERLIN "'weekly': [{'start': '02:10', 'end': '02:40'}]", "2027-03-27T12:00Z",
		"2027-03-29T00:10Z");
}

static void a_repeated_time_counts_once(UNUSED void **state)
{
	CHANGES(BERLIN "'weekly': [{'start': '02:10', 'end': '02:40'}]", "2027-10-30T12:00Z",
		"2027-10-31T00:10Z", "2027-10-31T00:40Z", "2027-11-01T01:10Z");
	CHANGES(BERLIN "'weekly': [{'start': '02:30', 'end': '03:00'}]", "2027-10-30T12:00Z",
		"2027-10-31T00:30Z", "2027-10-31T02:00Z");
	/* Here the clocks go back by half an hour, and in a year that no table lists. */
	CHANGES("'time-zone': 'Australia/Lord_Howe', 'weekly': [{'start': '01:45', 'end': "
		"'02:00'}]",
		"2041-04-06T00:00Z", "2041-04-07T01:45+11:00", "2041-04-07T02:00+10:30");
}

static void periods_join_and_exceptions_win(UNUSED void **state)
{
	CHANGES(BERLIN "'weekly': [{'days': ['sat', 'sun']}],"
		       "'once': [{'start': '2027-01-08 18:00', 'end': '2027-01-09T01:00'}],"
		       "'except': [{'start': '2027-01-10', 'end': '2027-05-08'}]",
		"2027-01-05T00:00Z", "2027-01-08T17:00Z", "2027-01-09T23:00Z", "2027-05-08T22:00Z");
}

static void one_that_is_over_never_changes(UNUSED void **state)
{
	struct tp_config *config = load_document(document_with(
		SCHEDULE(BERLIN "'once': [{'start': '2020-01-01', 'end': '2020-01-01'}]")));

	assert_true(tp_schedule_runs_at(config->schedules, moment("2020-01-01T22:59:59Z")));
	assert_int_equal(tp_schedule_next_change(config->schedules, moment("2020-01-01T23:00Z")),
			 0);
	tp_config_free(config);
}

static void a_moment_without_an_offset_is_the_hosts(UNUSED void **state)
{
	setenv("TZ", "America/New_York", true);
	tzset();
	assert_int_equal(moment("2027-07-01 08:00"), moment("2027-07-01T12:00:00.250Z"));
}

static void rates_are_read_as_people_write_them(UNUSED void **state)
{
	static const char *const good[] = {"2.5M", "2500k", "2.5 Mbit/s", "2.5mbps", "0.0025Gbit"};
	static const char *const bad[] = {"2500000", "2.5MB", "2.5 MBps", "-1M",   "1e3k",   "M",
					  "7k",      "1001G", "infG",     "0x10M", "1.2.3M", ""};
	uint64_t rate;

	for (size_t i = 0; i < TP_COUNT(good); i++) {
		assert_true(tp_rate_parse(good[i], &rate));
		assert_string_equal(tp_rate_text(rate).text, "2.5M");
	}
	for (size_t i = 0; i < TP_COUNT(bad); i++)
		assert_false(tp_rate_parse(bad[i], &rate));
}

static void mistakes_are_named(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{SCHEDULE("'time-zone': 'Europe/Berln', 'weekly': [{}]"), "schedules.s.time-zone",
		 "no time zone"},
		{SCHEDULE("'time-zone': 'UTC+2', 'weekly': [{}]"), "schedules.s.time-zone",
		 "no time zone"},
		{SCHEDULE("'time-zone': 'Etc/../UTC', 'weekly': [{}]"), "schedules.s.time-zone",
		 "no time zone"},
		{SCHEDULE("'time-zone': 'UTC'"), "schedules.s", "needs"},
		{SCHEDULE(BERLIN "'weekly': [{'start': '8'}]"), "schedules.s.weekly[0].start",
		 "time of day"},
		{SCHEDULE(BERLIN "'weekly': [{'end': '24:01'}]"), "schedules.s.weekly[0].end",
		 "time of day"},
		{SCHEDULE(BERLIN "'weekly': [{'end': '00:00'}]"), "schedules.s.weekly[0]",
		 "ends as it starts"},
		{SCHEDULE(BERLIN "'once': [{'start': '2027-02-29', 'end': '2028-01-01'}]"),
		 "schedules.s.once[0].start", "not a date"},
		{SCHEDULE(BERLIN "'once': [{'start': '2027-02-02', 'end': '2027-02-01'}]"),
		 "schedules.s.once[0]", "must end after"},
		{POLICY("'schedule': 'none'"), "policies[0].schedule", "schedule"},
		{POLICY("'let-finish': true"), "policies[0].let-finish", "needs"},
		{POLICY("'user': ['groups/staff']"), "policies[0].user[0]", "group/NAME"},
		{POLICY("'user': ['group/']"), "policies[0].user[0]", "a name must be"},
		{POLICY("'bandwidth': {'to-client': {'maximum': '10'}}"),
		 "policies[0].bandwidth.to-client.maximum", "not a rate"},
		{POLICY("'bandwidth': {'to-server': {'maximum': '1M', 'guaranteed': '2M'}}"),
		 "policies[0].bandwidth.to-server", "more than its maximum"},
		{POLICY("'to': ['self'], 'set-dscp': {'to-server': 'ef'}"), "policies[0]",
		 "has no session"},
	};

	for (size_t i = 0; i < TP_COUNT(cases); i++)
		assert_only_problem(problems_of(document_with(cases[i][0])), cases[i][1],
				    cases[i][2]);
}

static void a_guarantee_needs_room_on_its_interface(UNUSED void **state)
{
	json_t *document = document_with(
		POLICY("'to': ['untrust'], 'bandwidth': {'to-server': {'guaranteed': '20M'}}"));
	json_t *wan = json_object_get(json_object_get(document, "interfaces"), "wan");
	json_t *warnings = tp_config_warnings(document, NULL, false);

	assert_non_null(strstr(json_string_value(json_array_get(warnings, 0)), "wan has no"));
	json_decref(warnings);
	json_object_set_new(wan, "bandwidth", json_string("10M"));
	assert_json(tp_config_warnings(document, NULL, false),
		    "['policies guarantee 20M on interface wan, which has only 10M']");
	json_object_set_new(wan, "bandwidth", json_string("20M"));
	assert_null(tp_config_warnings(document, NULL, false));
	json_decref(document);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(office_hours_follow_summer_time),
		cmocka_unit_test(a_night_belongs_to_the_day_on_which_it_starts),
		cmocka_unit_test(a_skipped_time_comes_with_the_jump),
		cmocka_unit_test(a_repeated_time_counts_once),
		cmocka_unit_test(periods_join_and_exceptions_win),
		cmocka_unit_test(one_that_is_over_never_changes),
		cmocka_unit_test(a_moment_without_an_offset_is_the_hosts),
		cmocka_unit_test(rates_are_read_as_people_write_them),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(a_guarantee_needs_room_on_its_interface),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
