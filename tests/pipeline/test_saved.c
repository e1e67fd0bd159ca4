/* Sessions across a restart. */
#include "pipeline/cluster/saved.h"
#include "pipeline/gateway_scene.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/turnpike-saved-XXXXXX";
static struct tp_error error;
static struct tp_restored restored;

static const char *saved_file(void)
{
	return text("%s/sessions.saved", folder);
}

static void save(const struct firewall *firewall)
{
	assert_true(tp_sessions_save(firewall->pipeline, folder, firewall->now_ms, &error));
}

static bool restore(struct firewall *firewall)
{
	bool is_read = tp_sessions_restore(firewall->pipeline, folder, firewall->now_ms, &restored,
					   &error);

	assert_int_equal(access(saved_file(), F_OK), -1);
	return is_read;
}

static void a_connection_goes_on_with_exact_bounds_on_other_cores(UNUSED void **state)
{
	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		struct talk talk =
			talk_open(firewall_start(MASQUERADE), clients[family], servers[family]);

		assert_fate(talk_say(&talk, TP_TO_SERVER, "before"), TP_PASS);
		save(talk.firewall);
		/* Its zone has another name and identifier now. */
		talk.firewall = firewall_start_with(
			(struct setup){.slow_cores = 2},
			"'zones': {'inside': null, 'annex': {}}, "
			"'interfaces': {'inside': {'zone': 'annex'}}," MASQUERADE);
		assert_true(restore(talk.firewall));
		assert_int_equal(restored.sessions, 1);
		assert_fate(talk_say(&talk, TP_TO_CLIENT, "after"), TP_PASS);
		assert_true(talk_is_express(&talk));
		talk.next[TP_TO_CLIENT] += 1 << 28;
		assert_fate(talk_say(&talk, TP_TO_CLIENT, "wild"), TP_DROP_TCP_WINDOW);
	}
}

static void save_two_flows(void)
{
	struct firewall *firewall = firewall_start(NO_CHANGES);

	talk_open(firewall, clients[TP_IPV4], servers[TP_IPV4]);
	assert_true(passes(firewall, udp(clients[TP_IPV4], servers[TP_IPV4])));
	save(firewall);
}

static void what_is_no_longer_permitted_or_has_timed_out_stays_gone(UNUSED void **state)
{
	save_two_flows();
	assert_true(restore(firewall_start(
		"'policies': [{'name': 'web', 'service': ['http'], 'action': 'permit'}]")));
	assert_int_equal(restored.sessions, 1);
	assert_int_equal(restored.refused, 1);

	struct firewall *later = firewall_start(NO_CHANGES);

	save_two_flows();
	firewall_wait(later, 600000);
	assert_true(restore(later));
	assert_int_equal(session_count(later), 1);
	assert_true(restore(firewall_start(NO_CHANGES)));
	assert_int_equal(restored.sessions, 0);
}

static void a_damaged_file_is_named_and_what_is_whole_is_kept(UNUSED void **state)
{
	struct stat file;

	save_two_flows();
	assert_int_equal(stat(saved_file(), &file), 0);
	assert_int_equal(file.st_mode & 0077, 0);
	assert_int_equal(truncate(saved_file(), file.st_size - 1), 0);
	assert_false(restore(firewall_start(NO_CHANGES)));
	assert_non_null(strstr(error.text, "sessions.saved"));
	assert_int_equal(restored.sessions, 1);

	save_two_flows();
	assert_int_equal(truncate(saved_file(), 5), 0);
	assert_false(restore(firewall_start(NO_CHANGES)));
	assert_non_null(strstr(error.text, "format"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIREWALL_TEST(a_connection_goes_on_with_exact_bounds_on_other_cores),
		FIREWALL_TEST(what_is_no_longer_permitted_or_has_timed_out_stays_gone),
		FIREWALL_TEST(a_damaged_file_is_named_and_what_is_whole_is_kept),
	};
	int failures = mkdtemp(folder) ? cmocka_run_group_tests(tests, start_eal, NULL) : 1;

	rmdir(folder);
	return failures;
}
