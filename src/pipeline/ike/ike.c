#include "pipeline/ike/ike.h"

#include "base/heap.h"
#include "base/log.h"
#include "pipeline/ike/associations.h"
#include "pipeline/ike/caller.h"
#include "pipeline/ike/loader.h"
#include "pipeline/ike/reasons.h"
#include "pipeline/tunnel/ends.h"
#include "pipeline/tunnel/post.h"

#include <stdlib.h>
#include <unistd.h>

enum {
	TICKS_PER_ROUND = 5, /* In which each tunnel has a turn. */
	/* These keep housekeeping and charon responsive while many tunnels start. */
	READINGS_PER_TICK = 32,
	CALLS_PER_TICK = 4,
	MOST_PENDING_REQUESTS = 256,

	REPORTING_MS = 900,
	FIRST_RESTART_MS = 250,
	MOST_DOUBLINGS = 6,
	STEADY_MS = 60000, /* A charon that has run so long has not failed to start. */
	FAREWELL_MS = 3000,
	GOODBYE_MS = 1000,
	LAST_DATAGRAMS_MS = 20, /* For the cores to send them. */
};

_Static_assert((int)TP_LARGEST_IKE_DATAGRAM <= (int)TP_LARGEST_KEYING_BODY, "a datagram fits");

static void send_datagram(struct tp_ike *ike, const struct tp_datagram *datagram)
{
	const struct tp_snapshot *snapshot = ike->pipeline->snapshot;
	const struct tp_endpoints *ends = &datagram->ends;

	if (ends->source.family != ends->destination.family)
		return;
	if (tp_tunnel_between(snapshot, ends->source, ends->destination)) {
		tp_post_send(ike->pipeline, datagram);
		return;
	}
	for (size_t i = 0; i < ike->departed_count; i++) {
		const struct tp_interface *outer = &snapshot->interfaces[ike->departed[i].outer];

		if (tp_address_equal(ike->departed[i].local, ends->source) && outer->config &&
		    outer->router) {
			tp_post_send_in(ike->pipeline, outer->router, datagram);
			return;
		}
	}
}

static void read_message(void *context, const struct tp_keying_header *header, struct tp_bytes body)
{
	struct tp_ike *ike = context;
	const struct tp_interface *tunnel = tp_ike_tunnel_of(ike, header->connection);

	if (tp_is_standby(ike->pipeline))
		return;
	switch (header->kind) {
	case TP_KEYING_DATAGRAM:
		send_datagram(ike, &(struct tp_datagram){header->ends, body});
		break;
	case TP_KEYING_INSTALL:
		tp_ike_install(ike, header, body);
		break;
	case TP_KEYING_MOVE:
		tp_ike_move(ike, header);
		break;
	case TP_KEYING_REMOVE:
		tp_ike_remove(ike, header);
		break;
	case TP_KEYING_REKEYED:
		if (tunnel)
			tp_tunnel_state(ike->pipeline, tunnel)->rekeys++;
		break;
	case TP_KEYING_BAD_LIST:
		if (tunnel)
			tp_ike_note_bad_list(ike, tunnel);
		break;
	case TP_KEYING_FAULT:
		tp_ike_note_fault(ike, header);
		break;
	default:
		break;
	}
}

static void pass_datagram(void *context, const struct tp_datagram *datagram)
{
	struct tp_ike *ike = context;
	struct tp_keying_header header = {.kind = TP_KEYING_DATAGRAM, .ends = datagram->ends};

	if (ike->channel && !tp_keying_is_congested(ike->channel))
		tp_keying_send(ike->channel, &header, datagram->payload);
}

/* Whatever SAs there are, the next charon knows nothing of them. */
static void reset_tunnels(struct tp_ike *ike)
{
	for (unsigned id = 0; id < TP_INTERFACE_IDS; id++) {
		struct tp_ike_tunnel *state = &ike->tunnels[id];

		if (!state->exists)
			continue;
		*state = (struct tp_ike_tunnel){.exists = true,
						.end = state->end,
						.digest = state->digest,
						.is_up = state->is_up};
		tp_ike_abandon(ike, id);
	}
}

static void kill_charon(struct tp_ike *ike, struct tp_error *end)
{
	tp_keying_close(ike->channel);
	tp_vici_client_destroy(ike->vici);
	ike->channel = NULL;
	ike->vici = NULL;
	tp_charon_kill(&ike->charon, end);
}

static void try_later(struct tp_ike *ike, const char *trouble)
{
	unsigned doublings = RTE_MIN(ike->failures, (unsigned)MOST_DOUBLINGS);

	if (ike->failures++ == 0)
		tp_log("%s", trouble);
	ike->start_ms = tp_ike_now_ms(ike) + ((uint64_t)FIRST_RESTART_MS << doublings);
	for (unsigned id = 0; id < TP_INTERFACE_IDS; id++)
		if (ike->tunnels[id].exists)
			tp_tunnel_set_trouble(ike->pipeline, id, trouble);
}

static void start_charon(struct tp_ike *ike)
{
	struct tp_error error;

	if (!tp_charon_start(&ike->charon, &error)) {
		try_later(ike, error.text);
		return;
	}
	ike->start_ms = tp_ike_now_ms(ike);
	ike->channel = tp_keying_open(ike->loop, ike->charon.keying, read_message, ike);
	ike->vici = tp_vici_client_create(ike->loop, ike->charon.vici, tp_ike_read_outcome, ike);
}

static void bury_charon(struct tp_ike *ike)
{
	struct tp_error end;

	kill_charon(ike, &end);
	reset_tunnels(ike);
	if (tp_ike_now_ms(ike) >= ike->start_ms + STEADY_MS)
		ike->failures = 0;
	try_later(ike, end.text);
}

/* A master that steps down must not have the peers delete the SAs that the other now uses. */
static void supervise(struct tp_ike *ike)
{
	bool is_active =
		(ike->tunnel_count > 0 || ike->departed_count > 0) && !tp_is_standby(ike->pipeline);
	struct tp_error end;

	if (is_active != ike->is_active) {
		if (ike->channel)
			kill_charon(ike, &end);
		reset_tunnels(ike);
		ike->is_active = is_active;
		ike->start_ms = ike->failures = 0;
	}
	if (ike->channel && tp_keying_has_ended(ike->channel))
		bury_charon(ike);
	else if (is_active && !ike->channel && tp_ike_now_ms(ike) >= ike->start_ms)
		start_charon(ike);
}

/* What is left for this tick. */
struct budget {
	unsigned readings, calls;
};

static void tend_tunnel(struct tp_ike *ike, const struct tp_interface *tunnel,
			struct budget *budget)
{
	struct tp_ike_tunnel *state = &ike->tunnels[tunnel->id];
	uint64_t now_ms = tp_ike_now_ms(ike);

	tp_ike_log_change(ike, tunnel);
	if (!ike->channel || tp_keying_is_congested(ike->channel))
		return;
	if ((state->stage == TP_IKE_UNLOADED ? now_ms >= state->read_ms : state->must_read) &&
	    budget->readings > 0 && tp_vici_pending(ike->vici) < MOST_PENDING_REQUESTS) {
		budget->readings--;
		tp_ike_load(ike, tunnel);
	}
	if (state->stage != TP_IKE_LOADED)
		return;
	if (budget->calls > 0 && tp_ike_call_if_due(ike, tunnel))
		budget->calls--;
	if (now_ms >= state->report_ms) {
		state->report_ms = now_ms + REPORTING_MS;
		tp_ike_report_use(ike, tunnel->id);
	}
}

/* It begins anywhere, so that the first tunnels cannot always use up the budget. */
static void tend_share(struct tp_ike *ike, size_t part)
{
	const struct tp_snapshot *snapshot = ike->pipeline->snapshot;
	size_t count = snapshot->config->tunnel_count;
	size_t first = count * part / TICKS_PER_ROUND;
	size_t size = count * (part + 1) / TICKS_PER_ROUND - first;
	size_t shift = size > 1 ? arc4random_uniform((uint32_t)size) : 0;
	struct budget budget = {READINGS_PER_TICK, CALLS_PER_TICK};

	for (size_t i = 0; i < size; i++) {
		const struct tp_interface *tunnel = snapshot->tunnels[first + (i + shift) % size];

		if (ike->tunnels[tunnel->id].exists)
			tend_tunnel(ike, tunnel, &budget);
	}
}

void tp_ike_tend(struct tp_ike *ike)
{
	if (tp_ike_now_ms(ike) >= ike->farewell_ms)
		ike->departed_count = 0;
	supervise(ike);
	tp_post_collect(ike->pipeline, pass_datagram, ike);
	if (ike->is_active)
		tend_share(ike, ike->ticks++ % TICKS_PER_ROUND);
}

static void see_off(struct tp_ike *ike, unsigned interface)
{
	if (ike->tunnels[interface].stage == TP_IKE_UNLOADED)
		return;
	tp_ike_unload(ike, interface);
	ike->departed = tp_grow(ike->departed, &ike->departed_capacity, ike->departed_count + 1,
				sizeof(*ike->departed));
	ike->departed[ike->departed_count++] = ike->tunnels[interface].end;
	ike->farewell_ms = tp_ike_now_ms(ike) + FAREWELL_MS;
}

static struct tp_ike_end end_of(const struct tp_snapshot *snapshot, unsigned interface)
{
	const struct tp_tunnel_config *config = snapshot->interfaces[interface].config->tunnel;

	return (struct tp_ike_end){config->local,
				   tp_snapshot_interface(snapshot, config->outer)->id};
}

void tp_ike_follow(struct tp_ike *ike)
{
	ike->tunnel_count = 0;
	for (unsigned id = 0; id < TP_INTERFACE_IDS; id++) {
		struct tp_ike_tunnel *state = &ike->tunnels[id];
		bool exists = tp_has_ike(&ike->pipeline->snapshot->interfaces[id]);
		uint64_t digest = ike->pipeline->vpn->tunnels[id].digest;

		if (state->exists && (!exists || state->digest != digest)) {
			see_off(ike, id);
			*state = (struct tp_ike_tunnel){.is_up = exists && state->is_up};
		}
		if (!exists)
			continue;
		state->exists = state->must_read = true;
		state->end = end_of(ike->pipeline->snapshot, id);
		state->digest = digest;
		state->read_ms = 0;
		ike->tunnel_count++;
	}
}

void tp_ike_clear(struct tp_ike *ike, const struct tp_interface *tunnel)
{
	tp_ike_unload(ike, tunnel->id);
	tp_tunnel_remove_all(ike->pipeline, tunnel->id);
	tp_ike_clear_trouble(ike, tunnel);
	ike->tunnels[tunnel->id].read_ms = 0;
	if (!ike->channel)
		ike->start_ms = 0;
}

struct tp_ike *tp_ike_create(struct tp_pipeline *pipeline, struct event_base *loop,
			     const char *state_dir)
{
	struct tp_ike *ike = tp_allocate(1, sizeof(*ike));

	ike->pipeline = pipeline;
	ike->loop = loop;
	ike->state_dir = state_dir;
	tp_ike_follow(ike);
	return ike;
}

static void say_goodbye(struct tp_ike *ike)
{
	tp_charon_ask_to_stop(&ike->charon);
	tp_keying_drain(ike->channel, GOODBYE_MS);
	usleep(LAST_DATAGRAMS_MS * 1000);
}

void tp_ike_destroy(struct tp_ike *ike)
{
	struct tp_error end;

	if (ike->channel && !ike->pipeline->cluster)
		say_goodbye(ike);
	if (ike->channel)
		kill_charon(ike, &end);
	free(ike->departed);
	free(ike);
}
