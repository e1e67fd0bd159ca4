#include "pipeline/heartbeat.h"

#include "base/heap.h"
#include "ipc/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	BEAT_MS = 100,
	STALLED_MS = 500,
	LOAD_WINDOW_MS = 1000,
};

struct tp_heartbeat {
	struct tp_daemon *daemon;
	pthread_t thread;
	bool must_stop;
	uint64_t window_began_ms;
	uint64_t busy_before_us[TP_MAX_CORES];
};

static void measure_loads(struct tp_heartbeat *heartbeat, struct tp_counters *counters,
			  uint64_t now_ms)
{
	const struct tp_daemon *daemon = heartbeat->daemon;
	uint64_t window_ms = now_ms - heartbeat->window_began_ms;

	for (unsigned core = 0; core < daemon->plan.count; core++) {
		uint64_t busy_us = (uint64_t)((tp_u128)tp_load(daemon->workers[core].busy_cycles) *
					      US_PER_S / rte_get_tsc_hz());

		tp_store(counters->loads[core].busy_us, busy_us);
		if (window_ms < LOAD_WINDOW_MS)
			continue;
		tp_store(counters->loads[core].recent_permille,
			 RTE_MIN((busy_us - heartbeat->busy_before_us[core]) / window_ms,
				 UINT64_C(1000)));
		heartbeat->busy_before_us[core] = busy_us;
		heartbeat->window_began_ms = now_ms;
	}
}

static void count_buffers(const struct tp_pools *pools, struct tp_counters *counters)
{
	struct tp_pools_usage usage = tp_pools_usage(pools);

	tp_store(counters->buffers, usage.total);
	tp_store(counters->buffers_in_use, usage.in_use);
}

static bool workers_turn(const struct tp_daemon *daemon, uint64_t now_ms)
{
	for (unsigned core = 0; core < daemon->plan.count; core++)
		if (tp_load(daemon->workers[core].now_ms) + STALLED_MS < now_ms)
			return false;
	return true;
}

static void beat(struct tp_heartbeat *heartbeat)
{
	const struct tp_daemon *daemon = heartbeat->daemon;
	struct tp_counters *counters = tp_shared_counters(daemon->shared);
	uint64_t now_ms = tp_clock_ms(daemon->clock);
	struct timespec calendar;

	clock_gettime(CLOCK_REALTIME, &calendar);
	tp_store(daemon->pipeline->unix_offset_ms,
		 calendar.tv_sec * 1000 + calendar.tv_nsec / 1000000 - (int64_t)now_ms);
	counters->heap = tp_heap_usage();
	counters->session_table_bytes = tp_table_size(&daemon->pipeline->table);
	count_buffers(&daemon->pools, counters);
	measure_loads(heartbeat, counters, now_ms);
	if (workers_turn(daemon, now_ms))
		tp_store(counters->heartbeat_ms, tp_shared_clock_ms());
}

static void *keep_beating(void *context)
{
	struct tp_heartbeat *heartbeat = context;

	while (!tp_load(heartbeat->must_stop)) {
		usleep(BEAT_MS * 1000);
		beat(heartbeat);
	}
	return NULL;
}

struct tp_heartbeat *tp_heartbeat_start(struct tp_daemon *daemon)
{
	struct tp_heartbeat *heartbeat = tp_allocate(1, sizeof(*heartbeat));
	struct tp_counters *counters = tp_shared_counters(daemon->shared);

	counters->pid = (uint32_t)getpid();
	counters->started_ms = counters->heartbeat_ms = tp_shared_clock_ms();
	counters->max_sessions = daemon->pipeline->table.capacity;
	counters->inspection_limit = daemon->started_with->inspection_memory;
	counters->hugepages = rte_eal_has_hugepages();
	memcpy(counters->roles, daemon->plan.cores, sizeof(counters->roles));
	for (unsigned cpu = 0; cpu < TP_CPU_WORDS * 64; cpu++)
		if (CPU_ISSET(cpu, &daemon->plan.housekeeping))
			counters->management_cpus[cpu / 64] |= UINT64_C(1) << cpu % 64;
	heartbeat->daemon = daemon;
	beat(heartbeat);
	if (pthread_create(&heartbeat->thread, NULL, keep_beating, heartbeat) != 0)
		rte_panic("cannot start the heartbeat's thread\n");
	return heartbeat;
}

void tp_heartbeat_stop(struct tp_heartbeat *heartbeat)
{
	tp_store(heartbeat->must_stop, true);
	pthread_join(heartbeat->thread, NULL);
	free(heartbeat);
}
