#include "pipeline/host/porter.h"

#include "base/atomic.h"
#include "base/heap.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
	LOOK_MS = 1,
	TAPS_PER_TURN = 64,
	READS_PER_TAP = 16,
	WRITES_PER_RING = 64,
	LARGEST_FRAME = TP_MAX_MTU + 64, /* One that is cut short here exceeds every MTU. */
};

struct door {
	bool is_open;
	int fd;
	uint32_t tag;
	struct tp_tap_counts counts;
};

struct tp_porter {
	struct tp_host_state *state;
	pthread_t thread;
	int poller;
	bool must_stop;
	pthread_mutex_t lock; /* For the doors. */
	struct door doors[TP_INTERFACE_IDS];
};

/* Returns whether the ring may have more. */
static bool write_some(struct tp_porter *porter, struct tp_frames *frames)
{
	for (unsigned i = 0; i < WRITES_PER_RING; i++) {
		const struct tp_tap_frame *frame = tp_frames_peek(frames);

		if (!frame)
			return false;

		struct door *door = &porter->doors[frame->interface];

		if (door->is_open && door->tag == frame->tag) {
			if (write(door->fd, frame->bytes, frame->size) > 0)
				tp_store(door->counts.to_host, door->counts.to_host + 1);
			else
				tp_store(door->counts.refused, door->counts.refused + 1);
		}
		tp_frames_remove(frames, frame);
	}
	return true;
}

/* A class waits until those before it have nothing left. Returns whether any may have more. */
static bool write_by_class(struct tp_porter *porter)
{
	struct tp_host_state *state = porter->state;
	bool has_more = false;

	for (unsigned class = 0; class < TP_HOST_CLASSES && !has_more; class ++)
		for (unsigned core = 0; core < state->core_count; core++)
			has_more |= write_some(porter, &state->queues[core][class].frames);
	return has_more;
}

/* False if the ring is full. Frames then wait in the kernel. */
static bool read_some(struct tp_porter *porter, uint16_t interface)
{
	struct door *door = &porter->doors[interface];

	for (unsigned i = 0; door->is_open && i < READS_PER_TAP; i++) {
		struct tp_tap_frame *frame =
			tp_frames_reserve(&porter->state->outbound, LARGEST_FRAME);

		if (!frame)
			return false;

		ssize_t size = read(door->fd, frame->bytes, LARGEST_FRAME);

		/* A tap that someone has deleted would be ready for ever. */
		if (size < 0 && errno == EBADFD)
			epoll_ctl(porter->poller, EPOLL_CTL_DEL, door->fd, NULL);
		if (size <= 0)
			break;
		frame->size = (uint32_t)size;
		frame->tag = door->tag;
		frame->interface = interface;
		tp_frames_add(&porter->state->outbound, frame);
		tp_store(door->counts.from_host, door->counts.from_host + 1);
	}
	return true;
}

static void *run(void *context)
{
	struct tp_porter *porter = context;
	bool has_more = false;

	while (!tp_load(porter->must_stop)) {
		struct epoll_event ready[TAPS_PER_TURN];
		int count =
			epoll_wait(porter->poller, ready, TAPS_PER_TURN, has_more ? 0 : LOOK_MS);
		bool has_room = true;

		pthread_mutex_lock(&porter->lock);
		for (int i = 0; has_room && i < count; i++)
			has_room = read_some(porter, (uint16_t)ready[i].data.u32);
		has_more = write_by_class(porter);
		pthread_mutex_unlock(&porter->lock);
		if (!has_room && !has_more)
			usleep(LOOK_MS * 1000);
	}
	return NULL;
}

struct tp_porter *tp_porter_start(struct tp_host_state *state)
{
	int poller = epoll_create1(EPOLL_CLOEXEC);

	if (poller < 0)
		return NULL;

	struct tp_porter *porter = tp_allocate(1, sizeof(*porter));

	porter->state = state;
	porter->poller = poller;
	pthread_mutex_init(&porter->lock, NULL);

	int reason = pthread_create(&porter->thread, NULL, run, porter);

	if (reason == 0) {
		pthread_setname_np(porter->thread, "taps");
		return porter;
	}
	close(poller);
	free(porter);
	errno = reason;
	return NULL;
}

void tp_porter_stop(struct tp_porter *porter)
{
	if (!porter)
		return;
	tp_store(porter->must_stop, true);
	pthread_join(porter->thread, NULL);
	pthread_mutex_destroy(&porter->lock);
	close(porter->poller);
	free(porter);
}

bool tp_porter_attach(struct tp_porter *porter, uint16_t interface, uint32_t tag, int fd)
{
	pthread_mutex_lock(&porter->lock);
	porter->doors[interface] = (struct door){.is_open = true, .fd = fd, .tag = tag};
	pthread_mutex_unlock(&porter->lock);
	return epoll_ctl(porter->poller, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){EPOLLIN, {.u32 = interface}}) == 0;
}

void tp_porter_detach(struct tp_porter *porter, uint16_t interface)
{
	pthread_mutex_lock(&porter->lock);
	epoll_ctl(porter->poller, EPOLL_CTL_DEL, porter->doors[interface].fd, NULL);
	porter->doors[interface].is_open = false;
	pthread_mutex_unlock(&porter->lock);
}

/* Without the lock, which a busy porter hardly lets go of. */
struct tp_tap_counts tp_porter_counts(struct tp_porter *porter, uint16_t interface)
{
	const struct tp_tap_counts *counts = &porter->doors[interface].counts;

	return (struct tp_tap_counts){.to_host = tp_load(counts->to_host),
				      .from_host = tp_load(counts->from_host),
				      .refused = tp_load(counts->refused)};
}
