/* Appends lines of EVE to a file or pipe, from a thread of its own: no call here waits for a disk.
 *
 * Ownership: the calls are for the daemon's loop. Events keep their places in the rings until the
 * thread has written them or counted them as lost, so those of a killed daemon go to the next. */
#pragma once

#include "ipc/shared.h"

#include <jansson.h>

struct tp_event_log;

/* Borrows `state_dir`. The log starts at its default path. */
struct tp_event_log *tp_event_log_create(const char *state_dir);
/* Gives the thread a second to write what waits. The rest stays in the rings. */
void tp_event_log_destroy(struct tp_event_log *log);

/* A relative path starts at the state folder. NULL turns the log off. */
void tp_event_log_move(struct tp_event_log *log, const char *path);

/* Lines come without their end, and wait for the next flush. */
void tp_event_log_add(struct tp_event_log *log, const char *line);
/* Hands them to the thread, which releases `mark`, if any, after them. A full queue loses them. */
void tp_event_log_flush(struct tp_event_log *log, const struct tp_event_mark *mark);
/* Releases the marks now. After it, the log no longer refers to their memory. */
void tp_event_log_let_go(struct tp_event_log *log);

/* Whether one write has taken more than a second so far. */
bool tp_event_log_is_stalled(struct tp_event_log *log);
/* {path, lost, error}, for status.get. */
json_t *tp_event_log_report(struct tp_event_log *log);
