#include "pipeline/ike/caller.h"

#include "pipeline/ike/connection.h"

#include <stdlib.h>

enum {
	FIRST_PAUSE_MS = 1000,
	MOST_DOUBLINGS = 4,
};

/* Between a half and the whole, so that two ends, or many tunnels, fall out of step. */
static uint64_t pause_ms(unsigned calls)
{
	uint32_t most = FIRST_PAUSE_MS << RTE_MIN(calls, (unsigned)MOST_DOUBLINGS);

	return most - arc4random_uniform(most / 2);
}

/* The peer is called where it was last, even by a tunnel that otherwise waits for it. */
static void recall_orphan(struct tp_keying_header *call, const struct tp_sa_terms *terms)
{
	call->children |= UINT64_C(1) << terms->child % TP_MOST_SELECTORS;
	call->ends =
		(struct tp_endpoints){terms->local, terms->peer, terms->local_port ?: TP_IKE_PORT,
				      terms->peer_port ?: TP_IKE_PORT};
}

/* A peer that calls with all selectors in one child is narrowed to one, and is offered the rest. */
static struct tp_keying_header plan_call(const struct tp_ike *ike,
					 const struct tp_interface *tunnel)
{
	const struct tp_tunnel_config *config = tunnel->config->tunnel;
	struct tp_keying_header call = {.kind = TP_KEYING_CALL,
					.connection = ike->tunnels[tunnel->id].connection};
	uint64_t present = 0;

	TP_EACH_SA (sa, ike->pipeline->vpn->keyring, tunnel->id, TP_OUTBOUND) {
		if (sa->care.is_orphan)
			recall_orphan(&call, sa->terms);
		else
			present |= UINT64_C(1) << sa->terms->child;
	}
	call.may_dial = config->ike->initiates || call.children != 0;
	if (config->ike->initiates || present != 0)
		call.children = UINT64_MAX >> (TP_MOST_SELECTORS - tp_child_count(config));
	call.children &= ~present;
	return call;
}

/* A tunnel that loses a child pauses too, as the peer may be about to replace it. */
bool tp_ike_call_if_due(struct tp_ike *ike, const struct tp_interface *tunnel)
{
	struct tp_ike_tunnel *state = &ike->tunnels[tunnel->id];
	struct tp_keying_header call = plan_call(ike, tunnel);
	uint64_t now_ms = tp_ike_now_ms(ike);

	if (call.children == 0) {
		state->calls = 0;
		state->is_complete = true;
		return false;
	}
	if (state->is_complete)
		state->call_ms = now_ms + pause_ms(0);
	state->is_complete = false;
	if (now_ms < state->call_ms)
		return false;
	tp_keying_send(ike->channel, &call, (struct tp_bytes){0});
	state->call_ms = now_ms + pause_ms(state->calls++);
	return true;
}
