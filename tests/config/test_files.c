/* Reading configuration files, and the store of revisions. Each test runs in an empty folder. */
#include "base/heap.h"
#include "config/bounds.h"
#include "config/store.h"
#include "fixture.h"

#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define WRITE(path, literal) write_file(path, literal, sizeof(literal) - 1)

static int enter_folder(void **state)
{
	*state = tp_format("%s/turnpike-test-XXXXXX", P_tmpdir);
	return mkdtemp(*state) != NULL ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
			struct FTW *walk UNUSED)
{
	return remove(path);
}

static int remove_folder(void **state)
{
	int result = chdir("/") == 0 ? nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS) : -1;

	free(*state);
	return result;
}

static const char *write_file(const char *path, const char *bytes, size_t size)
{
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
	return path;
}

static void assert_unreadable(const char *path, const char *place, const char *words)
{
	struct tp_problems problems = {0};

	assert_null(tp_config_read_file(path, &problems));
	assert_only_problem(problems, place, words);
}

static void a_windows_file_reads_like_any_other(void **state UNUSED)
{
	struct tp_problems problems = {0};
	json_t *document = tp_config_read_file(
		WRITE("f", "\xef\xbb\xbf{\r\n\"version\": 1\r\n}\r\n"), &problems);

	assert_int_equal(json_integer_value(json_object_get(document, "version")), 1);
	json_decref(document);
}

static void bad_json_gets_a_place_and_a_cause(void **state UNUSED)
{
	assert_unreadable(WRITE("f", "{\"a\": 1,\r\n \"a\": 2}"), "line 2, column 4", "repeated");
	assert_unreadable(WRITE("f", "{\"a\": [1,\n]}"), "line 2, column 1", "no comma before");
	assert_unreadable(WRITE("f", "{\"a\": 1, }"), "line 1, column 10", "no comma before");
	assert_unreadable(WRITE("f", "// note\n{}"), "line 1, column 1", "no comments");
	assert_unreadable(WRITE("f", "{'a': 1}"), "line 1, column 2", "double quotes");
	assert_unreadable(WRITE("f", "{\"a\": ["), "line 1, column 7", "ends too early");
	assert_unreadable(WRITE("f", "{\"caf\xe9\": 1}"), "line 1, column 5", "not UTF-8");
}

static void other_files_are_named_for_what_they_are(void **state UNUSED)
{
	assert_unreadable("missing", "", "No such file");
	assert_unreadable(".", "", "Is a directory");
	assert_unreadable(WRITE("f", "\xff\xfe{\0}\0"), "", "UTF-16");
	assert_unreadable(WRITE("f", "\0{\0}"), "", "UTF-16");
	assert_unreadable(WRITE("f", " \r\n"), "", "empty");
	assert_unreadable(WRITE("f", ""), "", "empty");
	assert_int_equal(truncate("f", TP_MAX_FILE_SIZE + 1), 0);
	assert_unreadable("f", "", "larger than 64 MiB");
}

static unsigned store(const char *text, struct tp_error *error)
{
	json_t *document = parse_json(text);
	unsigned revision = tp_store_add(".", document, error);

	json_decref(document);
	return revision;
}

static void assert_newest(unsigned expected_revision, const char *text)
{
	struct tp_error error;
	unsigned revision;
	json_t *newest = tp_store_newest(".", &revision, &error), *expected = parse_json(text);

	assert_int_equal(revision, expected_revision);
	assert_true(json_equal(newest, expected));
	json_decref(newest);
	json_decref(expected);
}

static void assert_no_newest(const char *words)
{
	struct tp_error error;
	unsigned revision;

	assert_null(tp_store_newest(".", &revision, &error));
	assert_non_null(strstr(error.text, words));
}

static void revisions_count_up_past_stray_files(void **state UNUSED)
{
	struct tp_error error;

	assert_no_newest("no configuration is stored");
	assert_int_equal(store("{'n': 1}", &error), 1);
	WRITE("revisions/draft", "{\"form");
	WRITE("revisions/000009.json~", "");
	assert_newest(1, "{'n': 1}");
	assert_int_equal(store("{'n': 2}", &error), 2);
	assert_newest(2, "{'n': 2}");
	WRITE("revisions/999999.json", "");
	assert_int_equal(store("{'n': 3}", &error), 1000000);
	assert_newest(1000000, "{'n': 3}");
}

static void a_revision_is_private_and_dated(void **state UNUSED)
{
	struct tp_error error;
	struct stat status;
	struct tm parts = {0};

	store("{}", &error);
	assert_int_equal(stat("revisions/000001.json", &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);

	json_t *revision = json_load_file("revisions/000001.json", 0, NULL);
	assert_int_equal(json_integer_value(json_object_get(revision, "format")), 1);
	assert_non_null(
		strptime(json_string_value(json_object_get(revision, "time")), "%FT%TZ", &parts));
	assert_in_range(timegm(&parts), status.st_mtime - 60, status.st_mtime + 60);
	json_decref(revision);
}

static void a_failed_write_leaves_the_old_revision(void **state UNUSED)
{
	struct tp_error error;
	struct rlimit usual;

	store("{'n': 1}", &error);
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, usual.rlim_max});

	unsigned revision = store("{'n': 2}", &error);
	setrlimit(RLIMIT_FSIZE, &usual);
	assert_int_equal(revision, 0);
	assert_non_null(strstr(error.text, "File too large"));
	assert_int_equal(access("revisions/draft", F_OK), -1);
	assert_newest(1, "{'n': 1}");
}

static void a_foreign_revision_is_refused(void **state UNUSED)
{
	assert_int_equal(mkdir("revisions", 0700), 0);
	WRITE("revisions/000001.json", "{\"format\": 2}");
	assert_no_newest("has format 2; this version reads format 1");
	WRITE("revisions/000002.json", "{\"version\": 1}");
	assert_no_newest("000002.json is not a revision");
}

static unsigned commit(struct tp_revision_note note)
{
	struct tp_error error;
	json_t *document = parse_json("{'version': 1}");
	unsigned revision = tp_store_commit(".", document, &note, &error);

	json_decref(document);
	return revision;
}

static struct tp_pending pending(void)
{
	struct tp_error error;
	struct tp_pending result;

	assert_true(tp_store_pending(".", &result, &error));
	return result;
}

static json_t *history_without_times(size_t limit)
{
	struct tp_error error;
	json_t *history = tp_store_history(".", limit, &error);

	for (size_t i = 0; i < json_array_size(history); i++)
		assert_int_equal(json_object_del(json_array_get(history, i), "time"), 0);
	return history;
}

static void a_deadline_waits_for_a_confirmation_or_a_later_revision(void **state UNUSED)
{
	struct tp_revision_note note = {.user = "ann", .confirm_by = 86400, .rollback_to = 1};
	struct tp_error error;

	assert_int_equal(pending().revision, 0);
	store("{}", &error);
	assert_int_equal(commit((struct tp_revision_note){.confirm_by = 1}), 0);
	assert_int_equal(commit(note), 2);
	assert_int_equal(pending().revision, 2);
	assert_int_equal(pending().rollback_to, 1);
	assert_int_equal(pending().confirm_by, 86400);
	assert_false(tp_store_confirm(".", 3, &error));
	assert_true(tp_store_confirm(".", 2, &error) && tp_store_confirm(".", 2, &error));
	assert_int_equal(pending().revision, 0);
	assert_json(history_without_times(1),
		    "[{'revision': 2, 'user': 'ann', 'comment': null, 'rollback-to': 1,"
		    "  'confirm-by': '1970-01-02T00:00:00Z', 'confirmed': true}]");

	WRITE("revisions/000003.confirmed", "");
	commit(note);
	assert_int_equal(pending().revision, 3);
	store("{}", &error);
	assert_int_equal(pending().revision, 0);
}

static void history_reads_only_heads_of_any_age(void **state UNUSED)
{
	struct tp_error error;

	assert_int_equal(mkdir("revisions", 0700), 0);
	WRITE("revisions/000001.json", "{\n \"format\": 1,\n \"time\": \"2020-01-01T00:00:00Z\",\n"
				       " \"config\": {\n  \"n\": 1\n }\n}\n");
	WRITE("revisions/000002.json", "{\"format\": 1,\n \"config\": {\n never parsed");
	WRITE("revisions/000003.json", "{");
	commit((struct tp_revision_note){.user = "bob", .comment = "a\n \"config\": {\n"});
	assert_json(history_without_times(9),
		    "[{'revision': 4, 'user': 'bob', 'comment': 'a\\n \\'config\\': {\\n'},"
		    " {'revision': 3, 'user': null, 'comment': null,"
		    "  'error': 'cannot read ./revisions/000003.json: bad JSON in line 1'},"
		    " {'revision': 2, 'user': null, 'comment': null},"
		    " {'revision': 1, 'user': null, 'comment': null}]");
	assert_json(tp_store_read(".", 1, &error), "{'n': 1}");
	assert_null(tp_store_read(".", 5, &error));
	assert_non_null(strstr(error.text, "no revision 5; the newest is 4"));
}

static void old_revisions_go_but_not_the_rollback_target(void **state UNUSED)
{
	struct tp_error error;

	store("{'n': 1}", &error);
	for (unsigned i = 2; i <= TP_KEPT_REVISIONS + 1; i++) {
		char *path = tp_format("revisions/%06u.json", i);

		assert_int_equal(link("revisions/000001.json", path), 0);
		free(path);
	}
	commit((struct tp_revision_note){.confirm_by = 1, .rollback_to = 1});
	assert_json(tp_store_read(".", 1, &error), "{'n': 1}");
	assert_null(tp_store_read(".", 2, &error));
	assert_json(tp_store_read(".", 3, &error), "{'n': 1}");
	store("{}", &error);

	json_t *history = history_without_times(SIZE_MAX);
	assert_int_equal(json_array_size(history), TP_KEPT_REVISIONS);
	json_decref(history);
}

static void root_stores_for_the_owner_and_follows_no_link(void **state UNUSED)
{
	const char *paths[] = {"revisions", "revisions/000001.json", "revisions/000001.confirmed"};
	struct tp_error error;
	struct stat status;

	if (geteuid() != 0 || chown(".", 12345, 23456) != 0)
		skip();
	assert_int_equal(mkdir("other", 0700) | symlink("other", "revisions"), 0);
	assert_int_equal(store("{}", &error), 0);
	assert_int_equal(rmdir("other") | unlink("revisions"), 0);
	assert_true(tp_store_confirm(".", store("{}", &error), &error));
	for (size_t i = 0; i < TP_COUNT(paths); i++) {
		assert_int_equal(stat(paths[i], &status), 0);
		assert_int_equal(status.st_uid, 12345);
		assert_int_equal(status.st_gid, 23456);
	}
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FOLDER(a_windows_file_reads_like_any_other),
		IN_FOLDER(bad_json_gets_a_place_and_a_cause),
		IN_FOLDER(other_files_are_named_for_what_they_are),
		IN_FOLDER(revisions_count_up_past_stray_files),
		IN_FOLDER(a_revision_is_private_and_dated),
		IN_FOLDER(a_failed_write_leaves_the_old_revision),
		IN_FOLDER(a_foreign_revision_is_refused),
		IN_FOLDER(a_deadline_waits_for_a_confirmation_or_a_later_revision),
		IN_FOLDER(history_reads_only_heads_of_any_age),
		IN_FOLDER(old_revisions_go_but_not_the_rollback_target),
		IN_FOLDER(root_stores_for_the_owner_and_follows_no_link),
	};

	/* Only root can give a file away. */
	if (geteuid() != 0)
		cmocka_set_skip_filter("root_*");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
