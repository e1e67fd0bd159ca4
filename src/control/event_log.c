#include "control/event_log.h"

#include "base/heap.h"
#include "base/log.h"
#include "ipc/eve.h"
#include "ipc/json_text.h"
#include "ipc/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct tp_event_log {
	char *path;
	struct evbuffer *lines;
	uint64_t line_count, lost;
	bool failing; /* Keeps a full disk to one message. */
};

struct tp_event_log *tp_event_log_create(const char *state_dir)
{
	struct tp_event_log *log = tp_allocate(1, sizeof(*log));

	log->path = tp_format("%s/%s", state_dir, TP_EVENT_LOG);
	log->lines = evbuffer_new();
	return log;
}

void tp_event_log_destroy(struct tp_event_log *log)
{
	evbuffer_free(log->lines);
	free(log->path);
	free(log);
}

void tp_event_log_add(struct tp_event_log *log, const struct tp_event *event)
{
	json_t *record = tp_eve_from_event(event);

	tp_json_append(log->lines, record);
	evbuffer_add(log->lines, "\n", 1);
	log->line_count++;
	json_decref(record);
}

/* Returns 0 or an errno value. */
static int append_all_or_nothing(const char *path, struct evbuffer *lines)
{
	int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
	int cause = 0;

	if (fd < 0)
		return errno;

	off_t old_size = lseek(fd, 0, SEEK_END);

	while (cause == 0 && evbuffer_get_length(lines) > 0)
		if (evbuffer_write(lines, fd) < 0 && errno != EINTR)
			cause = errno;
	if (cause != 0 && lseek(fd, 0, SEEK_END) > old_size && ftruncate(fd, old_size) != 0)
		tp_log("%s may end in half a line: %s", path, strerror(errno));
	close(fd);
	return cause;
}

void tp_event_log_flush(struct tp_event_log *log)
{
	if (log->line_count == 0)
		return;

	int cause = append_all_or_nothing(log->path, log->lines);

	if (cause != 0) {
		if (!log->failing)
			tp_log("losing events: cannot write to %s: %s", log->path, strerror(cause));
		log->lost += log->line_count;
		evbuffer_drain(log->lines, evbuffer_get_length(log->lines));
	}
	log->failing = cause != 0;
	log->line_count = 0;
}

uint64_t tp_event_log_lost(const struct tp_event_log *log)
{
	return log->lost;
}

void tp_event_log_move(struct tp_event_log *log, const char *path)
{
	if (!path)
		return;
	free(log->path);
	log->path = tp_format("%s", path);
}
