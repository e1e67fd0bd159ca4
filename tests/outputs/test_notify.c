/* The command that runs on each change of role. */
#include "fixture.h"

#include "control/outputs.h"
#include "control/outputs/notify.h"
#include "ipc/clock.h"
#include "ipc/shared.h"

#include <string.h>

#define RECORD "echo \"$*\" >>\"$0\""

static char told[8192];

/* The script's $0 is the file that `read_told` reads. */
static json_t *script(const char *text)
{
	return json_pack("[ssss]", "/bin/sh", "-c", text, state_path("told"));
}

static struct tp_event change(enum tp_stance stance)
{
	return (struct tp_event){.kind = TP_EVENT_ROLE, .role = {stance, TP_CAUSE_LINK, "$(a); b"}};
}

static const char *read_told(void)
{
	FILE *file = fopen(state_path("told"), "r");

	told[file ? fread(told, 1, sizeof(told) - 1, file) : 0] = '\0';
	if (file)
		fclose(file);
	return told;
}

static void wait_until_told(const char *text)
{
	for (uint64_t limit_ms = tp_shared_clock_ms() + 30000; !strstr(read_told(), text);
	     run_loop_ms(2))
		assert_true(tp_shared_clock_ms() < limit_ms);
}

/* Takes over `command`. */
static void tell(struct tp_notifier *notifier, json_t *command, enum tp_stance stance)
{
	struct tp_event event = change(stance);

	tp_notifier_configure(notifier, command);
	tp_notifier_add(notifier, &event);
	json_decref(command);
}

static void changes_of_role_are_told_in_order(void **state)
{
	struct tp_error error;
	struct tp_shared *dataplane = tp_shared_create(state_dir, 1, &error);
	struct tp_outputs *outputs = tp_outputs_create(loop, state_dir, NULL);
	json_t *document = json_pack("{s{so}}", "cluster", "notify",
				     script("[ $1 = standby ] || sleep 0.1; " RECORD));
	struct tp_event events[] = {
		change(TP_STANCE_MASTER), {0}, change(TP_STANCES), change(TP_STANCE_STANDBY)};

	(void)state;
	tp_outputs_configure(outputs, document);
	json_decref(document);
	for (size_t i = 0; i < sizeof(events) / sizeof(*events); i++)
		assert_true(tp_shared_put_event(dataplane, 0, &events[i]));
	wait_until_told("standby");
	assert_string_equal(told, "master link-down $(a); b\nstandby link-down $(a); b\n");
	tp_outputs_destroy(outputs);
	tp_shared_close(dataplane);
}

static void a_command_that_fails_or_hangs_does_not_stop_the_next(void **state)
{
	struct tp_notifier *notifier = tp_notifier_create(loop, 2000);

	(void)state;
	tell(notifier, json_pack("[s]", "/nonexistent"), TP_STANCE_MASTER);
	tell(notifier, script("exit 3"), TP_STANCE_MASTER);
	tell(notifier, script("sleep 60; " RECORD), TP_STANCE_MASTER);
	tell(notifier, script(RECORD), TP_STANCE_STANDBY);
	wait_until_told("standby");
	assert_null(strstr(told, "master"));
	tp_notifier_destroy(notifier);
}

static void stopping_does_not_wait_for_a_hanging_command(void **state)
{
	struct tp_notifier *notifier = tp_notifier_create(loop, 60000);
	uint64_t start_ms = tp_shared_clock_ms();

	(void)state;
	tell(notifier, script("sleep 60"), TP_STANCE_MASTER);
	tell(notifier, script("sleep 60"), TP_STANCE_STANDBY);
	tp_notifier_destroy(notifier);
	assert_true(tp_shared_clock_ms() - start_ms < 30000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(changes_of_role_are_told_in_order),
		FIXTURE_TEST(a_command_that_fails_or_hangs_does_not_stop_the_next),
		FIXTURE_TEST(stopping_does_not_wait_for_a_hanging_command),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
