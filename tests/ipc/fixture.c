#include "fixture.h"

#include "base/heap.h"
#include "ipc/shared.h"

#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

char state_dir[256];
struct event_base *loop;

int fixture_set_up(void **state)
{
	(void)state;
	snprintf(state_dir, sizeof(state_dir), "/tmp/turnpike-test-%0120d-XXXXXX", 0);
	loop = event_base_new();
	return mkdtemp(state_dir) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

int fixture_tear_down(void **state)
{
	(void)state;
	event_base_free(loop);
	tp_shared_remove_abandoned(state_dir);
	return nftw(state_dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *state_path(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", state_dir, name);
	return path;
}

void run_loop_ms(unsigned duration_ms)
{
	event_base_loopexit(loop,
			    &(struct timeval){duration_ms / 1000, duration_ms % 1000 * 1000L});
	event_base_dispatch(loop);
}

char *with_double_quotes(const char *text)
{
	char *copy = tp_format("%s", text);

	for (char *quote = strchr(copy, '\''); quote; quote = strchr(quote, '\''))
		*quote = '"';
	return copy;
}

json_t *parse_json(const char *text)
{
	char *quoted = with_double_quotes(text);
	json_t *value = json_loads(quoted, JSON_DECODE_ANY, NULL);

	free(quoted);
	assert_non_null(value);
	return value;
}

void assert_json(const json_t *actual, const char *expected)
{
	json_t *value = parse_json(expected);
	char *actual_text = json_dumps(actual, JSON_ENCODE_ANY | JSON_SORT_KEYS);
	char *expected_text = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS);

	assert_non_null(actual_text);
	assert_string_equal(actual_text, expected_text);
	free(actual_text);
	free(expected_text);
	json_decref(value);
}
