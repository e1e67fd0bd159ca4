#include "control/outputs/status.h"

#include "base/atomic.h"

#include <unistd.h>

enum {
	FROZEN_AFTER_MS = 1000
}; /* Ten missed heartbeats. */

/* The counters of one core or of several. */
struct totals {
	uint64_t received, express, slow, host, dropped;
	uint64_t drops[TP_DROPS];
	uint64_t sessions_opened, sessions_ended, sessions_aged;
	uint64_t screened[TP_SCREENS], cookies_sent, cookies_accepted;
	uint64_t icmp_errors_sent, icmp_errors_suppressed;
	uint64_t events_lost;
	uint64_t tallies[TP_TALLIES], inspection_memory;
};

/* The compiler may assume that a bool is 0 or 1, which the writer is not trusted to keep to. */
static bool read_flag(const bool *flag)
{
	return tp_load(*(const unsigned char *)flag) != 0;
}

static json_t *number(uint64_t value)
{
	return json_integer((json_int_t)(value & INT64_MAX));
}

/* Two counters are not read at one instant, so the one that trails can seem to lead. */
static uint64_t lead(uint64_t ahead, uint64_t behind)
{
	return ahead > behind ? ahead - behind : 0;
}

static void add_core(struct totals *totals, const struct tp_core_counters *core)
{
	totals->received += tp_load(core->received);
	totals->express += tp_load(core->express);
	totals->slow += tp_load(core->slow);
	totals->host += tp_load(core->host);
	for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++) {
		uint64_t packets = tp_load(core->drops[reason]);

		totals->drops[reason] += packets;
		totals->dropped += packets;
	}
	totals->sessions_opened += tp_load(core->sessions_opened);
	totals->sessions_ended += tp_load(core->sessions_ended);
	totals->sessions_aged += tp_load(core->sessions_aged);
	for (enum tp_screen screen = 0; screen < TP_SCREENS; screen++)
		totals->screened[screen] += tp_load(core->screened[screen]);
	totals->cookies_sent += tp_load(core->cookies_sent);
	totals->cookies_accepted += tp_load(core->cookies_accepted);
	totals->icmp_errors_sent += tp_load(core->icmp_errors_sent);
	totals->icmp_errors_suppressed += tp_load(core->icmp_errors_suppressed);
	totals->events_lost += tp_load(core->events_lost);
	for (enum tp_inspection_tally tally = 0; tally < TP_TALLIES; tally++)
		totals->tallies[tally] += tp_load(core->tallies[tally]);
	totals->inspection_memory += tp_load(core->inspection_memory);
}

static struct totals add_all_cores(struct tp_shared *memory)
{
	struct totals totals = {0};

	for (unsigned core = 0; memory && core < tp_shared_core_count(memory); core++)
		add_core(&totals, &tp_shared_counters(memory)->cores[core]);
	return totals;
}

static json_t *packets_report(const struct totals *totals)
{
	return json_pack("{so so so so so}", "received", number(totals->received), "express",
			 number(totals->express), "slow", number(totals->slow), "host",
			 number(totals->host), "dropped", number(totals->dropped));
}

static json_t *heap_report(struct tp_heap_usage heap)
{
	return json_pack("{so so}", "allocated", number(heap.allocated), "resident",
			 number(heap.resident));
}

static json_t *buffers_report(const struct tp_counters *counters)
{
	return json_pack("{so so}", "in-use", number(tp_load(counters->buffers_in_use)), "total",
			 number(tp_load(counters->buffers)));
}

static json_t *core_report(const struct tp_counters *counters, unsigned core)
{
	const struct tp_core_roles *roles = &counters->roles[core];
	struct totals totals = {0};
	json_t *names = json_array();

	add_core(&totals, &counters->cores[core]);
	if (read_flag(&roles->express))
		json_array_append_new(names, json_string("express"));
	if (read_flag(&roles->slow))
		json_array_append_new(names, json_string("slow"));
	return json_pack("{so so so so}", "cpu", number(tp_load(roles->cpu)), "node",
			 number(tp_load(roles->node)), "roles", names, "packets",
			 packets_report(&totals));
}

static json_t *management_report(const struct tp_counters *counters)
{
	json_t *cpus = json_array();

	for (unsigned cpu = 0; cpu < TP_CPU_WORDS * 64; cpu++)
		if (tp_load(counters->management_cpus[cpu / 64]) >> cpu % 64 & 1)
			json_array_append_new(cpus, number(cpu));
	return cpus;
}

static const char *live_state(const struct tp_counters *counters, uint64_t now_ms)
{
	if (tp_load(counters->revision) == 0)
		return "starting";
	if (lead(now_ms, tp_load(counters->heartbeat_ms)) > FROZEN_AFTER_MS)
		return "frozen";
	return "forwarding";
}

static json_t *live_dataplane_report(struct tp_shared *memory, uint64_t now_ms)
{
	const struct tp_counters *counters = tp_shared_counters(memory);
	uint64_t started_ms = tp_load(counters->started_ms);
	json_t *report = json_pack("{ss}", "state", live_state(counters, now_ms));
	json_t *cores = json_array();

	for (unsigned core = 0; core < tp_shared_core_count(memory); core++)
		json_array_append_new(cores, core_report(counters, core));
	json_object_set_new(report, "pid", number(tp_load(counters->pid)));
	json_object_set_new(report, "uptime",
			    number(started_ms ? lead(now_ms, started_ms) / 1000 : 0));
	json_object_set_new(report, "hugepages", json_boolean(read_flag(&counters->hugepages)));
	json_object_set_new(report, "heap", heap_report(counters->heap));
	json_object_set_new(report, "buffers", buffers_report(counters));
	json_object_set_new(report, "cores", cores);
	json_object_set_new(report, "management-cpus", management_report(counters));
	return report;
}

static json_t *dead_dataplane_report(void)
{
	return json_pack("{ss sn sn sn sn sn s[] s[]}", "state", "down", "pid", "uptime",
			 "hugepages", "heap", "buffers", "cores", "management-cpus");
}

/* `live` is NULL without a data plane, and then there is no table. */
static json_t *sessions_report(const struct tp_counters *live, const struct totals *totals)
{
	uint64_t active = live ? lead(totals->sessions_opened, totals->sessions_ended) : 0;
	uint64_t max = live ? tp_load(live->max_sessions) : 0;
	uint64_t table_bytes = live ? tp_load(live->session_table_bytes) : 0;

	return json_pack("{so so so so so}", "active", number(active), "max", number(max), "opened",
			 number(totals->sessions_opened), "aged", number(totals->sessions_aged),
			 "table-bytes", number(table_bytes));
}

static json_t *control_report(void)
{
	return json_pack("{si so}", "pid", getpid(), "heap", heap_report(tp_heap_usage()));
}

static json_t *icmp_errors_report(const struct totals *totals)
{
	return json_pack("{so so}", "sent", number(totals->icmp_errors_sent), "suppressed",
			 number(totals->icmp_errors_suppressed));
}

static json_t *screened_report(const struct totals *totals)
{
	json_t *report = json_object();

	for (enum tp_screen screen = 0; screen < TP_SCREENS; screen++)
		json_object_set_new(report, tp_screen_name(screen),
				    number(totals->screened[screen]));
	return report;
}

static json_t *cookies_report(const struct totals *totals)
{
	return json_pack("{so so}", "sent", number(totals->cookies_sent), "accepted",
			 number(totals->cookies_accepted));
}

static json_t *inspection_report(const struct tp_counters *live, const struct totals *totals)
{
	json_t *report = json_object();

#define ADD_TALLY(constant, name, text) \
	json_object_set_new(report, name, number(totals->tallies[TP_TALLY_##constant]));
	TP_TALLY_LIST(ADD_TALLY)
#undef ADD_TALLY
	json_object_set_new(report, "memory", number(live ? totals->inspection_memory : 0));
	json_object_set_new(report, "memory-limit",
			    number(live ? tp_load(live->inspection_limit) : 0));
	return report;
}

static json_t *tunnels_report(const struct tp_counters *live)
{
	return json_pack("{so so}", "configured", number(live ? tp_load(live->tunnels) : 0), "up",
			 number(live ? tp_load(live->tunnels_up) : 0));
}

static json_t *cluster_report(const struct tp_counters *live)
{
	if (!live || tp_load(live->cluster.member) == 0)
		return json_null();

	const struct tp_cluster_counters *cluster = &live->cluster;
	uint32_t stance = tp_load(cluster->stance);
	bool is_in_step = tp_load(cluster->is_in_step) != 0;

	return json_pack("{so ss so so so sb so s{so so so} so s{so so so}}", "id",
			 number(tp_load(cluster->member)), "role",
			 stance < TP_STANCES ? tp_stance_name(stance) : "unknown", "role-changes",
			 number(tp_load(cluster->role_changes)), "faults",
			 number(tp_load(cluster->faults)), "paths-up",
			 number(tp_load(cluster->paths_up)), "in-step", is_in_step, "lag-seconds",
			 is_in_step ? json_real((double)tp_load(cluster->lag_ms) / 1000)
				    : json_null(),
			 "records", "sent", number(tp_load(cluster->records_sent)), "received",
			 number(tp_load(cluster->records_received)), "refused",
			 number(tp_load(cluster->records_refused)), "heartbeats-refused",
			 number(tp_load(cluster->heartbeats_refused)), "crossed", "sent",
			 number(tp_load(cluster->packets_crossed_out)), "received",
			 number(tp_load(cluster->packets_crossed_in)), "lost",
			 number(tp_load(cluster->packets_lost_crossing)));
}

static json_t *events_report(json_t *outputs)
{
	const char *name;
	json_t *output;
	uint64_t lost = 0;

	json_object_foreach (outputs, name, output)
		lost += json_integer_value(json_object_get(output, "lost"));
	return json_pack("{so}", "lost", number(lost));
}

json_t *tp_status_report(struct tp_shared *memory, json_t *outputs, uint64_t now_ms)
{
	const struct tp_counters *live =
		memory && tp_shared_creator_lives(memory) ? tp_shared_counters(memory) : NULL;
	uint32_t revision = live ? tp_load(live->revision) : 0;
	struct totals totals = add_all_cores(memory);
	json_t *report = json_pack("{ss}", "version", TP_VERSION);

	json_object_set_new(report, "dataplane",
			    live ? live_dataplane_report(memory, now_ms) : dead_dataplane_report());
	json_object_set_new(report, "control", control_report());
	json_object_set_new(report, "revision", revision ? number(revision) : json_null());
	json_object_set_new(report, "sessions", sessions_report(live, &totals));
	json_object_set_new(report, "packets", packets_report(&totals));
	json_object_set_new(report, "icmp-errors", icmp_errors_report(&totals));
	json_object_set_new(report, "screened", screened_report(&totals));
	json_object_set_new(report, "syn-cookies", cookies_report(&totals));
	json_object_set_new(report, "inspection", inspection_report(live, &totals));
	json_object_set_new(report, "tunnels", tunnels_report(live));
	json_object_set_new(report, "cluster", cluster_report(live));
	json_object_set_new(outputs, "ring", json_pack("{so}", "lost", number(totals.events_lost)));
	json_object_set_new(report, "events", events_report(outputs));
	json_object_set_new(report, "outputs", outputs);
	return report;
}

json_t *tp_drops_report(struct tp_shared *memory)
{
	struct totals totals = add_all_cores(memory);
	json_t *drops = json_array();

	for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++) {
		json_t *drop = json_pack("{ss so ss}", "reason", tp_drop_name(reason), "packets",
					 number(totals.drops[reason]), "description",
					 tp_drop_text(reason));

		json_array_append_new(drops, drop);
	}
	return json_pack("{so}", "drops", drops);
}

static json_t *core_load_report(const struct tp_counters *counters, unsigned core)
{
	const struct tp_core_load *load = &counters->loads[core];
	json_t *report = core_report(counters, core);

	json_object_set_new(report, "busy-percent",
			    json_real((double)tp_load(load->recent_permille) / 10));
	json_object_set_new(report, "busy-seconds",
			    json_real((double)tp_load(load->busy_us) / 1e6));
	return report;
}

json_t *tp_cores_report(struct tp_shared *memory)
{
	unsigned count =
		memory && tp_shared_creator_lives(memory) ? tp_shared_core_count(memory) : 0;
	json_t *cores = json_array();

	for (unsigned core = 0; core < count; core++)
		json_array_append_new(cores, core_load_report(tp_shared_counters(memory), core));
	return json_pack("{so}", "cores", cores);
}

struct tp_gauges tp_read_gauges(struct tp_shared *memory)
{
	if (!memory || !tp_shared_creator_lives(memory))
		return (struct tp_gauges){0};

	const struct tp_counters *counters = tp_shared_counters(memory);
	struct totals totals = add_all_cores(memory);
	uint32_t ids = tp_load(counters->interface_ids);
	uint64_t bytes = 0;

	for (unsigned core = 0; core < tp_shared_core_count(memory); core++)
		for (unsigned id = 0; id < ids && id < TP_INTERFACE_IDS; id++)
			bytes += tp_load(counters->cores[core].interfaces[id].received.bytes);
	return (struct tp_gauges){tp_load(counters->started_ms),
				  {totals.received, 8 * bytes, totals.express, totals.slow,
				   totals.dropped, totals.sessions_opened,
				   lead(totals.sessions_opened, totals.sessions_ended)}};
}
