#include "control/lists/source.h"

#include "base/heap.h"
#include "config/bounds.h"
#include "config/feed_use.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

enum {
	FIRST_RETRY_SECONDS = 10,
	MAX_DOUBLINGS = 9,
};

static bool is_same(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool tp_source_configure(struct tp_source *source, json_t *settings, const char *state_dir)
{
	const char *url = json_string_value(json_object_get(settings, "url"));
	const json_t *refresh = json_object_get(settings, "refresh");
	char *place = url ? tp_format("%s", url) : tp_feed_path(settings, state_dir);
	bool has_moved = !is_same(place, source->place);

	if (has_moved)
		tp_source_clear(source);
	free(source->place);
	source->place = place;
	source->is_url = url != NULL;
	source->refresh_s = refresh ? (unsigned)json_number_value(refresh) : TP_DEFAULT_REFRESH_S;
	return has_moved;
}

void tp_source_clear(struct tp_source *source)
{
	free(source->place);
	*source = (struct tp_source){0};
}

void tp_source_resume(struct tp_source *source, const json_t *notes, json_int_t stamp,
		      uint64_t now_ms)
{
	json_int_t age_s = time(NULL) - json_integer_value(json_object_get(notes, "refreshed-at"));

	if (!tp_feed_was_read_from(notes, source->place, stamp) || age_s < 0 ||
	    age_s >= source->refresh_s)
		return;
	/* After a reboot this wraps, which the subtraction in tp_source_wait_ms undoes. */
	source->tried_ms = now_ms - (uint64_t)age_s * 1000;
	source->tried_stamp = stamp;
	source->seen_stamp = stamp;
}

void tp_source_note_stamp(struct tp_source *source, json_int_t stamp)
{
	if (stamp != source->tried_stamp && stamp == source->seen_stamp)
		source->tried_ms = 0;
	source->seen_stamp = stamp;
}

void tp_source_note_attempt(struct tp_source *source, bool has_succeeded, json_int_t stamp,
			    uint64_t now_ms)
{
	source->tried_ms = now_ms;
	source->tried_stamp = stamp;
	source->seen_stamp = stamp;
	source->failures_in_row = has_succeeded ? 0 : source->failures_in_row + 1;
}

uint64_t tp_source_wait_ms(const struct tp_source *source, uint64_t now_ms)
{
	uint64_t pause_s = source->refresh_s, waited_ms = now_ms - source->tried_ms;

	if (source->failures_in_row > 0)
		pause_s = MIN(pause_s, (uint64_t)FIRST_RETRY_SECONDS
					       << MIN(source->failures_in_row - 1, MAX_DOUBLINGS));
	return source->tried_ms == 0 || waited_ms >= pause_s * 1000 ? 0
								    : pause_s * 1000 - waited_ms;
}
