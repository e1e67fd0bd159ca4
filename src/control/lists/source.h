/* Where a feed's lists come from, and when the next is due. It only keeps the times; feeds.c does
 * the reading. Times are those of tp_shared_clock_ms. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

struct tp_source {
	char *place; /* A path or a URL. NULL if only commands fill the feed. */
	bool is_url;
	unsigned refresh_s;
	uint64_t tried_ms; /* 0 means that it is due. */
	unsigned failures_in_row;
	json_int_t tried_stamp,
		seen_stamp; /* Of a file: when last read, and when last looked at. */
};

/* Follows a feed's valid settings. Returns whether it has another place now, which is then due. */
bool tp_source_configure(struct tp_source *source, json_t *settings, const char *state_dir);
void tp_source_clear(struct tp_source *source);
/* Carries on from a stored feed's notes, so that a restart is no cause for a download. `stamp` is
 * the file's, or 0 for a URL. */
void tp_source_resume(struct tp_source *source, const json_t *notes, json_int_t stamp,
		      uint64_t now_ms);

/* A file is due once it has changed and then been still, so that none is read half written. */
void tp_source_note_stamp(struct tp_source *source, json_int_t stamp);
void tp_source_note_attempt(struct tp_source *source, bool has_succeeded, json_int_t stamp,
			    uint64_t now_ms);
/* 0 if it is due. */
uint64_t tp_source_wait_ms(const struct tp_source *source, uint64_t now_ms);
