/* The memory holds a header, then a ring for each core, then the counters. The creator keeps a lock
 * on it, which the kernel releases however the process ends: that is how a reader knows it lives.
 *
 * The data plane faces the network, so a reader takes no size or index from the memory unchecked.
 */
#include "ipc/shared.h"

#include "base/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise it with any change to this file's structs, or to those in include/turnpike. */
enum {
	LAYOUT_VERSION = 6
};

/* Both counts only grow; their difference is the number of places in use. */
struct event_ring {
	_Alignas(64) _Atomic uint64_t put;
	_Alignas(64) _Atomic uint64_t released;
	_Alignas(64) struct tp_event events[TP_EVENT_RING_SIZE];
};

struct layout {
	_Atomic uint32_t version; /* Written last; 0 until then. */
	_Atomic uint32_t core_count;
	struct event_ring rings[];
};

struct tp_shared {
	char name[64];
	uid_t folder_owner;
	gid_t folder_group;
	int fd;
	bool created;
	unsigned core_count;
	size_t size;
	struct layout *memory;
	uint64_t taken[TP_MAX_CORES]; /* The reader's own count for each ring. */
};

static size_t layout_size(unsigned core_count)
{
	return sizeof(struct layout) + sizeof(struct tp_counters) +
	       core_count * (sizeof(struct event_ring) + sizeof(struct tp_core_counters));
}

/* The name comes from the folder's identity, so every path to the folder leads to one memory. */
static struct tp_shared *new_handle(const char *state_dir, struct tp_error *error)
{
	struct stat folder;

	if (stat(state_dir, &folder) != 0) {
		tp_fail(error, "cannot use the state folder %s: %s", state_dir, strerror(errno));
		return NULL;
	}

	struct tp_shared *shared = tp_allocate(1, sizeof(*shared));

	snprintf(shared->name, sizeof(shared->name), "/turnpike-%jx-%jx", (uintmax_t)folder.st_dev,
		 (uintmax_t)folder.st_ino);
	shared->folder_owner = folder.st_uid;
	shared->folder_group = folder.st_gid;
	shared->fd = -1;
	return shared;
}

static bool fail_to(const char *verb, const struct tp_shared *shared, struct tp_error *error)
{
	return tp_fail(error, "cannot %s the shared memory /dev/shm%s: %s", verb, shared->name,
		       strerror(errno));
}

static bool map(struct tp_shared *shared, size_t size, struct tp_error *error)
{
	void *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, shared->fd, 0);

	if (memory == MAP_FAILED)
		return fail_to("map", shared, error);
	shared->memory = memory;
	shared->size = size;
	return true;
}

static bool create(struct tp_shared *shared, unsigned core_count, struct tp_error *error)
{
	struct flock lock = {.l_type = F_WRLCK};

	shm_unlink(shared->name);
	shared->fd = shm_open(shared->name, O_RDWR | O_CREAT | O_EXCL, 0600);
	if (shared->fd < 0)
		return fail_to("create", shared, error);
	shared->created = true;
	if (geteuid() == 0 && shared->folder_owner != 0 &&
	    fchown(shared->fd, shared->folder_owner, shared->folder_group) != 0)
		return fail_to("hand over", shared, error);
	if (fcntl(shared->fd, F_OFD_SETLK, &lock) != 0)
		return fail_to("lock", shared, error);
	/* With every page reserved, a full /dev/shm is an error now, not a SIGBUS under load. */
	if (fallocate(shared->fd, 0, 0, (off_t)layout_size(core_count)) != 0)
		return fail_to("reserve", shared, error);
	if (!map(shared, layout_size(core_count), error))
		return false;
	shared->core_count = core_count;
	tp_shared_counters(shared)->core_count = core_count;
	shared->memory->core_count = core_count;
	shared->memory->version = LAYOUT_VERSION;
	return true;
}

struct tp_shared *tp_shared_create(const char *state_dir, unsigned core_count,
				   struct tp_error *error)
{
	struct tp_shared *shared = new_handle(state_dir, error);

	if (shared && create(shared, core_count, error))
		return shared;
	tp_shared_close(shared);
	return NULL;
}

static bool open_existing(struct tp_shared *shared)
{
	shared->fd = shm_open(shared->name, O_RDWR, 0);
	return shared->fd >= 0;
}

static bool attach(struct tp_shared *shared, struct tp_error *error)
{
	struct stat file;

	if (!open_existing(shared) || fstat(shared->fd, &file) != 0)
		return fail_to("open", shared, error);
	/* Anyone can make a file of this name in /dev/shm. */
	if (file.st_uid != 0 && file.st_uid != geteuid() && file.st_uid != shared->folder_owner)
		return tp_fail(error, "/dev/shm%s belongs to another user", shared->name);

	size_t size = file.st_size;

	if (size < layout_size(0) || size > layout_size(TP_MAX_CORES))
		return tp_fail(error, "the shared memory has the wrong size");
	if (!map(shared, size, error))
		return false;

	unsigned version = shared->memory->version;

	if (version != LAYOUT_VERSION)
		return tp_fail(error, "the shared memory has layout %u, not %d", version,
			       LAYOUT_VERSION);
	shared->core_count = shared->memory->core_count;
	if (size != layout_size(shared->core_count))
		return tp_fail(error, "the shared memory has the wrong size");
	for (unsigned core = 0; core < shared->core_count; core++)
		shared->taken[core] = shared->memory->rings[core].released;
	return true;
}

struct tp_shared *tp_shared_attach(const char *state_dir, struct tp_error *error)
{
	struct tp_shared *shared = new_handle(state_dir, error);

	if (shared && attach(shared, error))
		return shared;
	tp_shared_close(shared);
	return NULL;
}

void tp_shared_close(struct tp_shared *shared)
{
	if (!shared)
		return;
	if (shared->created && !tp_shared_is_replaced(shared))
		shm_unlink(shared->name);
	if (shared->memory)
		munmap(shared->memory, shared->size);
	if (shared->fd >= 0)
		close(shared->fd);
	free(shared);
}

bool tp_shared_exists(const char *state_dir)
{
	struct tp_error ignored;
	struct tp_shared *shared = new_handle(state_dir, &ignored);
	bool exists = shared && (open_existing(shared) || errno != ENOENT);

	tp_shared_close(shared);
	return exists;
}

void tp_shared_remove_abandoned(const char *state_dir)
{
	struct tp_error ignored;
	struct tp_shared *shared = new_handle(state_dir, &ignored);

	if (shared && open_existing(shared) && !tp_shared_creator_lives(shared))
		shm_unlink(shared->name);
	tp_shared_close(shared);
}

bool tp_shared_creator_lives(const struct tp_shared *shared)
{
	struct flock lock = {.l_type = F_WRLCK};

	return shared->created ||
	       (fcntl(shared->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK);
}

bool tp_shared_is_replaced(const struct tp_shared *shared)
{
	struct stat ours, named;
	int fd = shm_open(shared->name, O_RDWR, 0);

	if (fd < 0)
		return false;

	bool replaced = fstat(shared->fd, &ours) == 0 && fstat(fd, &named) == 0 &&
			ours.st_ino != named.st_ino;

	close(fd);
	return replaced;
}

struct tp_counters *tp_shared_counters(struct tp_shared *shared)
{
	return (struct tp_counters *)&shared->memory->rings[shared->core_count];
}

unsigned tp_shared_core_count(const struct tp_shared *shared)
{
	return shared->core_count;
}

bool tp_shared_put_event(struct tp_shared *shared, unsigned core, const struct tp_event *event)
{
	struct event_ring *ring = &shared->memory->rings[core];
	uint64_t put = atomic_load_explicit(&ring->put, memory_order_relaxed);

	if (put - atomic_load_explicit(&ring->released, memory_order_acquire) >= TP_EVENT_RING_SIZE)
		return false;
	ring->events[put % TP_EVENT_RING_SIZE] = *event;
	atomic_store_explicit(&ring->put, put + 1, memory_order_release);
	return true;
}

static bool has_valid_families(const struct tp_endpoints *endpoints)
{
	return (unsigned)endpoints->source.family < TP_FAMILIES &&
	       (unsigned)endpoints->destination.family < TP_FAMILIES;
}

#define END_TEXT(array) ((array)[sizeof(array) - 1] = '\0')

/* Works on the reader's copy, which the writer cannot change after the check. */
static bool make_safe(struct tp_event *event)
{
	END_TEXT(event->tenant), END_TEXT(event->policy), END_TEXT(event->interface);
	END_TEXT(event->from_zone), END_TEXT(event->to_zone);
	END_TEXT(event->app_protocol), END_TEXT(event->application);
	if (event->kind == TP_EVENT_ALERT)
		END_TEXT(event->alert.signature), END_TEXT(event->alert.category);
	if (event->kind == TP_EVENT_FILTER)
		END_TEXT(event->filter.name), END_TEXT(event->filter.feed);
	if (event->kind == TP_EVENT_ROLE)
		END_TEXT(event->role.member);
	return (unsigned)event->kind < TP_EVENT_KINDS &&
	       (event->kind != TP_EVENT_ROLE ||
		(event->role.stance < TP_STANCES && event->role.cause < TP_CAUSES)) &&
	       (unsigned)event->direction < TP_DIRECTIONS &&
	       (event->kind != TP_EVENT_ALARM || (unsigned)event->alarm.screen < TP_SCREENS) &&
	       (unsigned)event->end_reason <= TP_END_SHUTDOWN &&
	       has_valid_families(&event->original) && has_valid_families(&event->translated);
}

bool tp_shared_take_event(struct tp_shared *shared, unsigned core, struct tp_event *event)
{
	struct event_ring *ring = &shared->memory->rings[core];
	uint64_t taken = shared->taken[core];
	uint64_t put = atomic_load_explicit(&ring->put, memory_order_acquire);
	bool found = false;

	if (taken == put)
		return false;
	if (put - taken > TP_EVENT_RING_SIZE) {
		taken = put; /* The counts are corrupt: start again from an empty ring. */
		atomic_store_explicit(&ring->released, put, memory_order_release);
	}
	while (!found && taken != put) {
		*event = ring->events[taken++ % TP_EVENT_RING_SIZE];
		found = make_safe(event);
	}
	shared->taken[core] = taken;
	return found;
}

struct tp_event_mark tp_shared_mark_events(struct tp_shared *shared)
{
	struct tp_event_mark mark = {.shared = shared};

	memcpy(mark.taken, shared->taken, sizeof(mark.taken));
	return mark;
}

void tp_shared_release_events(const struct tp_event_mark *mark)
{
	for (unsigned core = 0; core < mark->shared->core_count; core++)
		atomic_store_explicit(&mark->shared->memory->rings[core].released,
				      mark->taken[core], memory_order_release);
}

bool tp_shared_is_crowded(const struct tp_shared *shared)
{
	for (unsigned core = 0; core < shared->core_count; core++)
		if (shared->taken[core] - shared->memory->rings[core].released >=
		    TP_EVENT_RING_SIZE / 2)
			return true;
	return false;
}
