/* Measures the pipeline alone, on the express CPUs of a configuration, with traffic that each core
 * makes for itself. It prints "ready", starts at the next line of input, so that several can start
 * together, and prints one JSON object. */
#include "station.h"

#include "base/heap.h"
#include "base/log.h"
#include "base/number.h"
#include "pipeline/list_files.h"
#include "pipeline/offline.h"
#include "runtime/clock.h"
#include "runtime/eal.h"
#include "runtime/objects.h"

#include <err.h>

#include <rte_launch.h>
#include <rte_random.h>

enum {
	PATIENCE_MS = 10000, /* Without one conversation ending. */
};

static const char usage[] = "usage: in-memory CONFIG packets|connections together|spread CLIENTS "
			    "SERVERS PORT SESSIONS_PER_CORE FLOOD_MS";

struct trial {
	struct workload workload;
	bool measures_packets;
	uint32_t flood_ms;
	struct tp_offline firewall;
	struct tp_core_plan plan;
	struct tp_core_counters *counters;
	struct tp_mac macs[TP_MAX_PORTS];
	struct station stations[TP_MAX_CORES];
};

static bool parse_number(const char *text, uint32_t most, uint32_t *out)
{
	return tp_number_parse(text, strlen(text), most, out);
}

static bool parse_choice(const char *text, const char *yes, const char *no, bool *out)
{
	*out = strcmp(text, yes) == 0;
	return *out || strcmp(text, no) == 0;
}

static bool parse_arguments(struct trial *trial, int count, char **words, struct tp_error *error)
{
	struct workload *workload = &trial->workload;
	uint32_t port;

	if (count != 9 ||
	    !parse_choice(words[2], "packets", "connections", &trial->measures_packets) ||
	    !parse_choice(words[3], "spread", "together", &workload->spreads_replies) ||
	    !tp_prefix_parse(words[4], &workload->clients) ||
	    !tp_prefix_parse(words[5], &workload->servers) ||
	    !parse_number(words[6], UINT16_MAX, &port) ||
	    !parse_number(words[7], TP_MAX_SESSIONS, &workload->sessions) ||
	    !parse_number(words[8], UINT32_MAX, &trial->flood_ms))
		return tp_fail(error, "%s", usage);
	if (!tp_offline_load(&trial->firewall, words[1], error))
		return false;

	for (size_t i = 0; i < trial->firewall.config->port_count; i++)
		trial->macs[i] = trial->firewall.config->ports[i].mac;
	workload->service_port = (uint16_t)port;

	script_init(&workload->script, trial->measures_packets ? IPPROTO_UDP : IPPROTO_TCP,
		    trial->macs);
	return true;
}

static void plan_cores(struct tp_core_plan *plan, const struct tp_cpu_list *cpus)
{
	plan->count = plan->express_count = plan->slow_count = (unsigned)cpus->count;
	for (unsigned i = 0; i < plan->count; i++) {
		plan->cores[i] =
			(struct tp_core_roles){.cpu = cpus->cpus[i], .express = true, .slow = true};
		CPU_SET(cpus->cpus[i], &plan->housekeeping);
	}
}

static bool ignore_event(void *context, unsigned core, const struct tp_event *event)
{
	(void)context, (void)core, (void)event;
	return false;
}

/* Each feed comes from its own file, as in a replay. */
static bool read_lists(const struct tp_offline *firewall, struct tp_error *error)
{
	struct tp_lists *lists = &firewall->pipeline->snapshot->lists;

	return tp_lists_read_sources(lists, firewall->folder, error) &&
	       tp_lists_read_countries(lists, firewall->folder, error);
}

static bool start(struct trial *trial, struct tp_error *error)
{
	const struct tp_config *config = trial->firewall.config;
	struct tp_core_plan *plan = &trial->plan;

	plan_cores(plan, &config->dataplane.express_cpus);

	unsigned buffer_count = tp_pipeline_buffer_count(plan);
	struct tp_eal_needs eal = {
		.heap_size = tp_buffers_size(buffer_count, RTE_ETHER_MTU) +
			     tp_pipeline_heap_size(plan, config->dataplane.max_sessions),
		.cores = plan,
	};

	if (!tp_eal_start(&eal, error))
		return false;
	trial->counters = tp_allocate_lines(plan->count * sizeof(*trial->counters));

	struct tp_pipeline_needs needs = {
		.config = config,
		.plan = plan,
		.counters = trial->counters,
		.buffers = tp_buffers_create(buffer_count, RTE_ETHER_MTU),
		.port_macs = trial->macs,
		.outlets = {trial->stations, station_transmit, ignore_event},
		.seed = rte_rand(),
	};

	if (!needs.buffers)
		return tp_fail(error, "no memory for packet buffers");
	trial->firewall.pipeline = tp_pipeline_create(&needs, error);
	if (!trial->firewall.pipeline || !read_lists(&trial->firewall, error))
		return false;
	for (unsigned i = 0; i < plan->count; i++)
		if (!station_init(trial->stations, i, &trial->workload, trial->firewall.pipeline))
			return tp_fail(error, "no memory for the hosts");
	return true;
}

static struct station *own_station(struct trial *trial)
{
	return &trial->stations[rte_lcore_id() - 1];
}

static uint64_t finished_in(const struct trial *trial)
{
	uint64_t finished = 0;

	for (unsigned i = 0; i < trial->plan.count; i++)
		finished += tp_load(trial->stations[i].finished);
	return finished;
}

static uint64_t dropped_in(const struct trial *trial)
{
	uint64_t dropped = 0;

	for (unsigned i = 0; i < trial->plan.count; i++)
		for (unsigned reason = 0; reason < TP_DROPS; reason++)
			dropped += tp_load(trial->counters[i].drops[reason]);
	return dropped;
}

/* A station that has finished goes on, because the others' replies may arrive at it. */
static int converse(void *context)
{
	struct trial *trial = context;
	struct station *station = own_station(trial);
	struct tp_clock clock = tp_clock_calibrated();
	uint64_t wanted = (uint64_t)trial->workload.sessions * trial->plan.count;
	uint64_t look_ms = tp_clock_ms(clock), progress_ms = look_ms, finished = 0;

	rte_rcu_qsbr_thread_register(station->pipeline->readers, station->index);
	rte_rcu_qsbr_thread_online(station->pipeline->readers, station->index);
	while (finished < wanted) {
		uint64_t now_ms = tp_clock_ms(clock);

		station_converse(station, now_ms);
		if (now_ms == look_ms)
			continue;
		look_ms = now_ms;
		if (finished_in(trial) != finished)
			progress_ms = now_ms;
		finished = finished_in(trial);
		if (now_ms - progress_ms > PATIENCE_MS || dropped_in(trial) > 0)
			errx(EXIT_FAILURE, "only %" PRIu64 " of %" PRIu64 " sessions worked",
			     finished, wanted);
	}
	return 0;
}

static int flood(void *context)
{
	struct trial *trial = context;
	struct tp_clock clock = tp_clock_calibrated();
	uint64_t now_ms = tp_clock_ms(clock);

	for (uint64_t end_ms = now_ms + trial->flood_ms; now_ms < end_ms;
	     now_ms = tp_clock_ms(clock))
		station_flood(own_station(trial), now_ms);
	return 0;
}

/* Returns the seconds that it took. */
static double on_every_core(lcore_function_t *work, struct trial *trial)
{
	uint64_t began = rte_rdtsc();

	rte_eal_mp_remote_launch(work, trial, SKIP_MAIN);
	/* rte_eal_mp_wait_lcore would spin, on a CPU that a station needs. */
	for (unsigned core = 1; core <= trial->plan.count; core++)
		while (rte_eal_get_lcore_state(core) == RUNNING)
			rte_delay_us_sleep(2000);
	return (double)(rte_rdtsc() - began) / (double)rte_get_tsc_hz();
}

static void await_start(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

static void report(const struct trial *trial, uint64_t count, double seconds)
{
	if (dropped_in(trial) > 0)
		errx(EXIT_FAILURE, "%" PRIu64 " packets were dropped", dropped_in(trial));
	printf("{\"count\": %" PRIu64 ", \"seconds\": %f}\n", count, seconds);
}

static void measure_packets(struct trial *trial)
{
	uint64_t forwarded = 0;

	on_every_core(converse, trial);
	for (unsigned i = 0; i < trial->plan.count; i++)
		station_prepare_flood(&trial->stations[i]);
	await_start();

	double seconds = on_every_core(flood, trial);

	for (unsigned i = 0; i < trial->plan.count; i++)
		forwarded += trial->stations[i].forwarded;
	report(trial, forwarded, seconds);
}

static void measure_connections(struct trial *trial)
{
	await_start();

	double seconds = on_every_core(converse, trial);

	report(trial, finished_in(trial), seconds);
}

int main(int count, char **words)
{
	static struct trial trial;
	struct tp_error error;

	if (!parse_arguments(&trial, count, words, &error) || !start(&trial, &error)) {
		tp_log("%s", error.text);
		return EXIT_FAILURE;
	}

	if (trial.measures_packets)
		measure_packets(&trial);
	else
		measure_connections(&trial);
	return EXIT_SUCCESS;
}
