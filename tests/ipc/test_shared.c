#include "fixture.h"

#include "ipc/shared.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHARED_TEST(test) cmocka_unit_test_setup_teardown(test, create_and_attach, close_both)

/* Where the layout keeps its first words. */
enum {
	VERSION_OFFSET = 0,
	CORE_COUNT_OFFSET = 4,
	FIRST_RING_OFFSET = 64
};

static struct tp_shared *writer, *reader;
static struct tp_error error;

static int create_and_attach(void **state)
{
	fixture_set_up(state);
	writer = tp_shared_create(state_dir, 2, &error);
	reader = tp_shared_attach(state_path("."), &error);
	return writer && reader ? 0 : -1;
}

static int close_both(void **state)
{
	tp_shared_close(reader);
	tp_shared_close(writer);
	return fixture_tear_down(state);
}

static void overwrite_word(off_t offset, uint32_t value)
{
	struct stat folder;
	char name[64];

	assert_int_equal(stat(state_dir, &folder), 0);
	snprintf(name, sizeof(name), "/turnpike-%jx-%jx", (uintmax_t)folder.st_dev,
		 (uintmax_t)folder.st_ino);

	int fd = shm_open(name, O_RDWR, 0);

	assert_int_equal(pwrite(fd, &value, sizeof(value), offset), sizeof(value));
	close(fd);
}

static bool put(unsigned core, uint64_t flow_id)
{
	return tp_shared_put_event(writer, core, &(struct tp_event){.flow_id = flow_id});
}

/* The flow's id, or 0 from an empty ring. */
static uint64_t take(unsigned core)
{
	struct tp_event event;
	bool has_event = tp_shared_take_event(reader, core, &event);
	struct tp_event_mark mark = tp_shared_mark_events(reader);

	tp_shared_release_events(&mark);
	return has_event ? event.flow_id : 0;
}

static void a_ring_fills_alone_and_keeps_its_order(void **state)
{
	(void)state;
	for (unsigned id = 1; id <= TP_EVENT_RING_SIZE; id++)
		assert_true(put(0, id));
	assert_false(put(0, 9999));
	assert_true(put(1, 77));
	assert_int_equal(take(0), 1);
	assert_true(put(0, TP_EVENT_RING_SIZE + 1));
	for (unsigned id = 2; id <= TP_EVENT_RING_SIZE + 1; id++)
		assert_int_equal(take(0), id);
	assert_int_equal(take(0), 0);
	assert_int_equal(take(1), 77);
}

static void a_corrupt_ring_yields_only_safe_events(void **state)
{
	struct tp_event event = {.flow_id = 5};

	(void)state;
	memset(event.policy, 'p', sizeof(event.policy));
	tp_shared_put_event(writer, 0, &(struct tp_event){.kind = 200});
	tp_shared_put_event(writer, 0, &(struct tp_event){.translated.source.family = 9});
	tp_shared_put_event(writer, 0, &event);
	assert_true(tp_shared_take_event(reader, 0, &event));
	assert_int_equal(event.flow_id, 5);
	assert_int_equal(strlen(event.policy), TP_NAME_SIZE - 1);

	overwrite_word(FIRST_RING_OFFSET, UINT32_MAX);
	assert_false(tp_shared_take_event(reader, 0, &event));
	assert_true(put(0, 6));
	assert_int_equal(take(0), 6);
}

static void another_layout_is_refused(void **state)
{
	(void)state;
	overwrite_word(CORE_COUNT_OFFSET, 3);
	assert_int_equal(tp_shared_core_count(reader), 2);
	assert_null(tp_shared_attach(state_dir, &error));
	assert_string_equal(error.text, "the shared memory has the wrong size");
	overwrite_word(VERSION_OFFSET, 999);
	assert_null(tp_shared_attach(state_dir, &error));
	assert_non_null(strstr(error.text, "has layout 999"));
}

static void a_reader_notices_an_end_and_a_restart(void **state)
{
	(void)state;
	tp_shared_counters(writer)->cores[1].received = 42;
	tp_shared_remove_abandoned(state_dir);
	assert_true(tp_shared_exists(state_dir));
	assert_true(tp_shared_creator_lives(reader));

	tp_shared_close(writer);
	assert_false(tp_shared_exists(state_dir));
	assert_false(tp_shared_creator_lives(reader));
	assert_false(tp_shared_is_replaced(reader));

	writer = tp_shared_create(state_dir, 2, &error);
	assert_true(tp_shared_is_replaced(reader));
	assert_int_equal(tp_shared_counters(reader)->cores[1].received, 42);
	assert_int_equal(tp_shared_counters(writer)->cores[1].received, 0);
}

static void what_a_killed_creator_leaves_can_be_removed(void **state)
{
	pid_t child = fork();

	(void)state;
	if (child == 0)
		_exit(tp_shared_create(state_dir, 1, &error) == NULL);
	waitpid(child, NULL, 0);
	assert_true(tp_shared_exists(state_dir));
	tp_shared_remove_abandoned(state_dir);
	assert_false(tp_shared_exists(state_dir));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SHARED_TEST(a_ring_fills_alone_and_keeps_its_order),
		SHARED_TEST(a_corrupt_ring_yields_only_safe_events),
		SHARED_TEST(another_layout_is_refused),
		SHARED_TEST(a_reader_notices_an_end_and_a_restart),
		FIXTURE_TEST(what_a_killed_creator_leaves_can_be_removed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
