#include "control/outputs/tenant_logs.h"

#include "base/heap.h"
#include "control/outputs/tenant_file.h"

#include <stdlib.h>
#include <string.h>

enum {
	GATHER_US = 20000
};

struct log {
	struct tp_roster_entry tenant; /* First, so that its name is a log's key. */
	char *path; /* NULL for the usual one. */
	char *lines;
	size_t size, capacity;
	uint64_t lost;
	int failure; /* The errno value of the last write. */
	bool is_due; /* It has lines, or rights that may not be the file's. */
};

struct shelf {
	struct log *logs; /* By name. */
	size_t count;
};

struct tp_tenant_logs {
	const char *state_dir;
	struct tp_loop_worker *worker;
	struct event *timer;
	struct shelf current;
	struct shelf writing; /* The worker's, while it has any. */
};

static int by_name(const void *left, const void *right)
{
	return strcmp(left, right);
}

static struct log *find(const struct shelf *shelf, const char *tenant)
{
	return shelf->count > 0
		       ? bsearch(tenant, shelf->logs, shelf->count, sizeof(struct log), by_name)
		       : NULL;
}

static void clear(struct shelf *shelf)
{
	for (size_t i = 0; i < shelf->count; i++) {
		free(shelf->logs[i].path);
		free(shelf->logs[i].lines);
	}
	free(shelf->logs);
	*shelf = (struct shelf){0};
}

static void write_shelf(const char *state_dir, struct shelf *shelf)
{
	for (struct log *log = shelf->logs; log && log < shelf->logs + shelf->count; log++) {
		size_t done = 0;

		if (log->is_due)
			log->failure = tp_tenant_file_append(state_dir, &log->tenant, log->path,
							     log->lines, log->size, &done);
		for (; done < log->size; done++)
			log->lost += log->lines[done] == '\n';
	}
}

static void write_all(void *argument)
{
	struct tp_tenant_logs *logs = argument;

	write_shelf(logs->state_dir, &logs->writing);
}

static void schedule(struct tp_tenant_logs *logs)
{
	if (!evtimer_pending(logs->timer, NULL))
		evtimer_add(logs->timer, &(struct timeval){.tv_usec = GATHER_US});
}

static void after_writing(void *argument)
{
	struct tp_tenant_logs *logs = argument;

	for (size_t i = 0; i < logs->writing.count; i++) {
		const struct log *written = &logs->writing.logs[i];
		struct log *log = find(&logs->current, written->tenant.name);

		if (log) {
			log->lost += written->lost;
			log->failure = written->failure;
		}
	}
	clear(&logs->writing);
	schedule(logs);
}

static void hand_over(evutil_socket_t fd, short what, void *argument)
{
	struct tp_tenant_logs *logs = argument;
	struct shelf *writing = &logs->writing;
	size_t capacity = 0;

	(void)fd, (void)what;
	if (writing->count > 0)
		return;
	for (size_t i = 0; i < logs->current.count; i++) {
		struct log *log = &logs->current.logs[i];

		if (!log->is_due)
			continue;
		writing->logs = tp_grow(writing->logs, &capacity, writing->count + 1, sizeof(*log));
		writing->logs[writing->count++] =
			(struct log){log->tenant, log->path ? tp_format("%s", log->path) : NULL,
				     log->lines, log->size, .is_due = true};
		*log = (struct log){log->tenant, log->path, .lost = log->lost,
				    .failure = log->failure};
	}
	if (writing->count > 0)
		tp_loop_worker_add(logs->worker, write_all, after_writing, logs);
}

struct tp_tenant_logs *tp_tenant_logs_create(struct event_base *loop, const char *state_dir,
					     struct tp_error *error)
{
	struct tp_loop_worker *worker = tp_loop_worker_create(loop, error);

	if (!worker)
		return NULL;

	struct tp_tenant_logs *logs = tp_allocate(1, sizeof(*logs));

	logs->state_dir = state_dir;
	logs->worker = worker;
	logs->timer = evtimer_new(loop, hand_over, logs);
	return logs;
}

void tp_tenant_logs_destroy(struct tp_tenant_logs *logs)
{
	if (!logs)
		return;
	tp_loop_worker_destroy(logs->worker);
	write_shelf(logs->state_dir, &logs->current);
	clear(&logs->current);
	event_free(logs->timer);
	free(logs);
}

static void inherit(struct log *log, struct log *old)
{
	log->lines = old->lines;
	log->size = old->size;
	log->capacity = old->capacity;
	log->lost = old->lost;
	log->failure = old->failure;
	log->is_due = old->is_due || strcmp(old->path ?: "", log->path ?: "") != 0 ||
		      old->tenant.access.admin_group != log->tenant.access.admin_group ||
		      old->tenant.access.reader_group != log->tenant.access.reader_group;
	old->lines = NULL;
}

void tp_tenant_logs_configure(struct tp_tenant_logs *logs, const json_t *document,
			      const struct tp_roster *roster)
{
	const json_t *tenants = json_object_get(document, "tenants");
	struct shelf next = {.logs = tp_allocate(roster->count + 1, sizeof(struct log))};

	for (size_t i = 0; i < roster->count; i++) {
		const struct tp_roster_entry *tenant = &roster->entries[i];
		const json_t *where =
			json_object_get(json_object_get(tenants, tenant->name), "event-log");
		struct log *log = &next.logs[next.count], *old = find(&logs->current, tenant->name);

		if (json_is_false(where))
			continue;
		*log = (struct log){*tenant,
				    where ? tp_format("%s", json_string_value(where)) : NULL,
				    .is_due = true};
		if (old)
			inherit(log, old);
		next.count++;
	}
	qsort(next.logs, next.count, sizeof(struct log), by_name);
	clear(&logs->current);
	logs->current = next;
	schedule(logs);
}

void tp_tenant_logs_add(struct tp_tenant_logs *logs, const char *tenant, const char *line)
{
	struct log *log = find(&logs->current, tenant);
	size_t length = strlen(line);

	if (!log)
		return;
	if (log->size + length + 1 > TP_TENANT_LOG_WAITING_BYTES) {
		log->lost++;
		return;
	}
	log->lines = tp_grow(log->lines, &log->capacity, log->size + length + 1, 1);
	memcpy(log->lines + log->size, line, length + 1);
	log->size += length;
	log->lines[log->size++] = '\n';
	log->is_due = true;
	schedule(logs);
}

json_t *tp_tenant_logs_report(const struct tp_tenant_logs *logs, const char *tenant)
{
	const struct log *log = find(&logs->current, tenant);

	return json_pack("{sI ss?}", "lost", (json_int_t)(log ? log->lost : 0), "error",
			 log && log->failure ? strerror(log->failure) : NULL);
}

json_t *tp_tenant_logs_list(const struct tp_tenant_logs *logs)
{
	json_t *list = json_array();

	for (size_t i = 0; i < logs->current.count; i++)
		json_array_append_new(list, json_pack("{ss sI}", "name",
						      logs->current.logs[i].tenant.name, "lost",
						      (json_int_t)logs->current.logs[i].lost));
	return list;
}
