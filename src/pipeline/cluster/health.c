#include "pipeline/cluster/health.h"

#include "runtime/link.h"

enum {
	STALLED_MS = 500,
	NEGOTIATION_MS = 10000,
	/* A stalled core forwards nothing on any link. */
	STALL_WEIGHT = TP_MAX_PORTS + TP_MOST_WATCHED_HOPS + 1,
};

/* Its wire then holds it down too. */
static bool faces_disabled_port(const struct tp_config *config, size_t port)
{
	for (size_t i = 0; i < config->bridge_count; i++) {
		const struct tp_bridge_config *wire = &config->bridges[i];

		for (unsigned end = 0; wire->mirrors_link && end < wire->member_count; end++)
			if (config->interfaces[wire->members[end]].port == port)
				return config->ports[config->interfaces[wire->members[!end]].port]
					.disabled;
	}
	return false;
}

/* A port that is disabled is down on purpose, and on both members. */
void tp_health_configure(struct tp_health *health, const struct tp_pipeline *pipeline,
			 uint64_t now_ms)
{
	const struct tp_config *config = pipeline->snapshot->config;
	uint64_t before = health->watched_ports;

	health->watched_ports = 0;
	for (size_t i = 0; i < config->port_count; i++) {
		unsigned port = tp_hardware_port(&pipeline->hardware, config, i);

		if (config->cluster.watched_ports >> i & 1 && port != TP_NO_PORT &&
		    !config->ports[i].disabled && !faces_disabled_port(config, i))
			health->watched_ports |= UINT64_C(1) << port;
	}
	health->hop_count = (unsigned)config->cluster.watched_hop_count;
	for (unsigned port = 0; health->is_configured && port < TP_MAX_PORTS; port++) {
		if ((health->watched_ports & ~before) >> port & 1) {
			health->ports[port] = (struct tp_damper){0};
			health->excused_until_ms[port] = now_ms + NEGOTIATION_MS;
		}
	}
	health->is_configured = true;
}

static void weigh(struct tp_faults *faults, struct tp_damper *damper, bool is_up,
		  enum tp_cause cause, uint64_t now_ms)
{
	tp_damper_note(damper, is_up, now_ms);
	if (!tp_damper_is_faulty(damper, now_ms))
		return;
	faults->count += cause == TP_CAUSE_STALL ? STALL_WEIGHT : 1;
	faults->cause = cause;
}

struct tp_faults tp_health_check(struct tp_health *health, const struct tp_health_sources *sources,
				 uint64_t now_ms)
{
	uint32_t lost_hops = tp_load(sources->pipeline->cluster->lost_hops);
	struct tp_faults faults = {0};
	bool all_turn = true;

	for (unsigned i = 0; i < health->hop_count; i++)
		weigh(&faults, &health->hops[i], !(lost_hops >> i & 1), TP_CAUSE_NEXT_HOP, now_ms);
	for (unsigned port = 0; port < sources->ports->count; port++) {
		bool is_up = tp_link_is_up(sources->ports, port);

		if (is_up)
			health->excused_until_ms[port] = 0;
		if (health->watched_ports >> port & 1 && now_ms >= health->excused_until_ms[port])
			weigh(&faults, &health->ports[port], is_up, TP_CAUSE_LINK, now_ms);
	}
	for (unsigned i = 0; i < sources->worker_count; i++)
		all_turn &= tp_load(sources->workers[i].now_ms) + STALLED_MS > now_ms;
	weigh(&faults, &health->cores, all_turn, TP_CAUSE_STALL, now_ms);
	return faults;
}
