/* Appends events to the state folder's log, as lines of EVE.
 *
 * The file is opened for each write, so rotating it takes only a rename. A write that fails is
 * undone, so a full disk leaves no half line; its events are counted as lost. */
#pragma once

#include "turnpike/events.h"

struct tp_event_log;

struct tp_event_log *tp_event_log_create(const char *state_dir);
void tp_event_log_destroy(struct tp_event_log *log);

/* Events wait in memory until the next flush. */
void tp_event_log_add(struct tp_event_log *log, const struct tp_event *event);
void tp_event_log_flush(struct tp_event_log *log);

uint64_t tp_event_log_lost(const struct tp_event_log *log);
/* NULL keeps the path. */
void tp_event_log_move(struct tp_event_log *log, const char *path);
