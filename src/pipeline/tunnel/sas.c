#include "pipeline/tunnel/sas.h"

#include "base/heap.h"
#include "config/load.h"
#include "pipeline/routing/routing.h"
#include "pipeline/tunnel/ends.h"
#include "pipeline/tunnel/way.h"
#include "vpn/ledger.h"

#include <stdlib.h>

static void set_way(const struct tp_pipeline *pipeline, struct tp_sa *sa, tp_hop_id way)
{
	tp_hop_id before = sa->way;

	tp_store(sa->way, way);
	if (before != TP_NO_HOP)
		tp_neighbors_release(pipeline->neighbors, TP_HOUSEKEEPING_HOLDER, before);
}

void tp_tunnel_find_way(struct tp_pipeline *pipeline, struct tp_sa *sa)
{
	const struct tp_snapshot *snapshot = pipeline->snapshot;
	const struct tp_router *router =
		tp_tunnel_router(snapshot, &snapshot->interfaces[sa->interface]);
	struct tp_neighbor_probe way;

	if (!tp_way_to_peer(pipeline, router, sa->terms->peer, &way)) {
		set_way(pipeline, sa, TP_NO_HOP);
		return;
	}
	if (sa->way == TP_NO_HOP || way.interface != sa->care.way.interface ||
	    !tp_address_equal(way.address, sa->care.way.address))
		set_way(pipeline, sa,
			tp_neighbors_acquire_learned(pipeline->neighbors, way.interface,
						     way.address));
	sa->care.way = way;
	if (sa->way != TP_NO_HOP)
		tp_way_resolve(pipeline, sa->way, pipeline->vpn->now_ms);
}

static bool is_spent(const struct tp_sa *sa)
{
	return tp_sa_sequence(sa) >= tp_sa_last_sequence(sa);
}

static bool has_way(const struct tp_pipeline *pipeline, const struct tp_sa *sa)
{
	return sa->way != TP_NO_HOP &&
	       tp_load(pipeline->neighbors->hops[sa->way]) & TP_HOP_RESOLVED;
}

void tp_tunnel_judge(struct tp_pipeline *pipeline, unsigned interface)
{
	struct tp_vpn *vpn = pipeline->vpn;
	bool is_up = false;

	TP_EACH_SA (sa, vpn->keyring, interface, TP_OUTBOUND)
		is_up |= has_way(pipeline, sa) && !is_spent(sa);
	if (is_up == pipeline->hardware.reach->is_tunnel_up[interface])
		return;
	tp_routing_set_tunnel(pipeline, interface, is_up);
	vpn->tunnels[interface].changed_ms = vpn->now_ms;
	vpn->up_count += is_up ? 1 : -1;
}

/* A core may still count on it for a moment. */
static void retire(struct tp_pipeline *pipeline, struct tp_sa *sa)
{
	struct tp_tunnel_state *state = &pipeline->vpn->tunnels[sa->interface];

	for (unsigned fault = 0; fault < TP_ESP_FAULTS; fault++)
		state->faults[fault] += tp_load(sa->faults[fault]);
	if (sa->way != TP_NO_HOP)
		tp_neighbors_release(pipeline->neighbors, TP_HOUSEKEEPING_HOLDER, sa->way);
	state->has_news = true;
}

static bool may_install(const struct tp_keyring *keyring, const struct tp_interface *tunnel,
			const struct tp_sa_terms *terms, struct tp_error *error)
{
	if (terms->direction == TP_INBOUND && tp_keyring_inbound(keyring, terms->spi))
		return tp_fail(error, "another tunnel has the inbound SPI %u", terms->spi);
	return tp_keyring_has_room(keyring, tunnel->id, terms->direction) ||
	       tp_fail(error, "there is no room for another security association");
}

struct tp_sa *tp_tunnel_install(struct tp_pipeline *pipeline, const struct tp_interface *tunnel,
				const struct tp_sa_terms *terms, struct tp_error *error)
{
	struct tp_vpn *vpn = pipeline->vpn;
	struct tp_sa *before =
		tp_keyring_find(vpn->keyring, tunnel->id, terms->direction, terms->spi);

	if (!before && !may_install(vpn->keyring, tunnel, terms, error))
		return NULL;

	struct tp_sa *sa = tp_sa_create(vpn->crypto, terms);

	if (!sa) {
		tp_fail(error, "there is no memory for its keys");
		return NULL;
	}
	sa->interface = tunnel->id;
	sa->router = tp_tunnel_router(pipeline->snapshot, tunnel)->id;
	sa->care = (struct tp_sa_care){
		.installed_ms = before ? before->care.installed_ms : vpn->now_ms,
		.expires_ms = terms->lifetime_ms != 0 ? vpn->now_ms + terms->lifetime_ms : 0,
		.told_sequence =
			terms->sequence + (sa->direction == TP_OUTBOUND ? TP_SEQUENCE_LEAD : 0),
		.is_orphan = before && before->care.is_orphan,
	};
	if (terms->is_manual) {
		tp_ledger_note_sequence(vpn->ledger, terms, sa->care.told_sequence);
		vpn->must_save = true;
	}
	if (sa->direction == TP_OUTBOUND)
		tp_tunnel_find_way(pipeline, sa);
	tp_keyring_add(vpn->keyring, sa, before);
	if (before)
		retire(pipeline, before);
	vpn->tunnels[tunnel->id].has_news = true;
	tp_tunnel_judge(pipeline, tunnel->id);
	return sa;
}

struct tp_sa_terms *tp_tunnel_terms_now(const struct tp_pipeline *pipeline, const struct tp_sa *sa)
{
	struct tp_sa_terms *terms = tp_terms_copy(sa->terms);
	uint64_t now_ms = pipeline->vpn->now_ms;

	terms->sequence = tp_sa_sequence(sa);
	if (sa->care.expires_ms != 0)
		terms->lifetime_ms = RTE_MAX(sa->care.expires_ms, now_ms + 1) - now_ms;
	return terms;
}

/* Without memory for another, it goes on as it is. */
void tp_tunnel_restart_sa(struct tp_pipeline *pipeline, struct tp_sa *sa, uint64_t sequence)
{
	struct tp_sa_terms *terms = tp_tunnel_terms_now(pipeline, sa);
	struct tp_error ignored;

	terms->sequence = sequence;
	tp_tunnel_install(pipeline, &pipeline->snapshot->interfaces[sa->interface], terms,
			  &ignored);
	tp_terms_free(terms);
}

void tp_tunnel_remove(struct tp_pipeline *pipeline, struct tp_sa *sa)
{
	if (sa->terms->is_manual)
		tp_ledger_note_sequence(pipeline->vpn->ledger, sa->terms,
					tp_sa_sequence(sa) + (sa->direction == TP_OUTBOUND
								      ? TP_SEQUENCE_MARGIN
								      : 0));
	tp_keyring_remove(pipeline->vpn->keyring, sa);
	retire(pipeline, sa);
	tp_tunnel_judge(pipeline, sa->interface);
}

void tp_tunnel_remove_all(struct tp_pipeline *pipeline, unsigned interface)
{
	for (unsigned direction = 0; direction < TP_ESP_DIRECTIONS; direction++)
		TP_EACH_SA (sa, pipeline->vpn->keyring, interface, direction)
			tp_tunnel_remove(pipeline, sa);
}

void tp_tunnel_set_trouble(struct tp_pipeline *pipeline, unsigned interface, const char *trouble)
{
	struct tp_tunnel_state *state = &pipeline->vpn->tunnels[interface];
	char *before = state->trouble;

	state->trouble = trouble ? tp_format("%s", trouble) : NULL;
	if (trouble)
		tp_make_valid_utf8(state->trouble);
	free(before);
}

const char *tp_tunnel_trouble(const struct tp_pipeline *pipeline, const struct tp_interface *tunnel)
{
	const struct tp_tunnel_config *config = tunnel->config->tunnel;
	const struct tp_sa *newest = pipeline->vpn->keyring->newest[TP_OUTBOUND][tunnel->id];
	struct tp_neighbor_probe way;

	if (pipeline->hardware.reach->is_tunnel_up[tunnel->id])
		return NULL;
	if (newest && is_spent(newest))
		return "its sequence numbers are used up, so it needs new keys";
	if (newest && newest->way != TP_NO_HOP)
		return "the next hop to the peer has not answered ARP or neighbour discovery";
	if (newest || (config->has_peer &&
		       !tp_way_to_peer(pipeline, tp_tunnel_router(pipeline->snapshot, tunnel),
				       config->peer, &way)))
		return "no route with a link leads to the peer, other than through a tunnel";
	if (config->ike && tp_is_standby(pipeline))
		return "the master has no keys for it";
	return tp_tunnel_state(pipeline, tunnel)->trouble ?: "it has no keys yet";
}
