/* Fetches URLs into nameless files. Each download has a thread, so a server that stalls holds up
 * neither the loop nor another download. */
#pragma once

#include "base/error.h"

#include <event2/event.h>

struct tp_downloads;
struct tp_download;

/* `file` is a descriptor at its start, which the callback takes over; or -1, and `error` says why.
 * The download no longer exists after this. */
typedef void tp_download_callback(int file, const struct tp_error *error, void *context);

/* The files take room in `folder`, which is borrowed. */
struct tp_downloads *tp_downloads_create(struct event_base *loop, const char *folder);
/* Every download must have ended or been cancelled. Waits for the threads, a second at most. */
void tp_downloads_destroy(struct tp_downloads *downloads);

/* Returns NULL, after running `done`, if it cannot start. */
struct tp_download *tp_download_start(struct tp_downloads *downloads, const char *url,
				      tp_download_callback *done, void *context);
/* Its callback will not run. */
void tp_download_cancel(struct tp_download *download);
