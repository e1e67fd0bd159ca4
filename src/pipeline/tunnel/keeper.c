#include "pipeline/tunnel/keeper.h"

#include "base/heap.h"
#include "pipeline/tunnel/ends.h"
#include "pipeline/tunnel/manual.h"
#include "pipeline/tunnel/post.h"
#include "pipeline/tunnel/replica.h"
#include "pipeline/tunnel/sas.h"
#include "vpn/ledger.h"

#include <stdlib.h>
#include <time.h>

enum {
	TICKS_PER_ROUND = 5,
	/* These count rounds, in each of which every tunnel has had a turn. */
	ROUNDS_BETWEEN_READINGS = 20, /* Of keys that could not be read. */
	ROUNDS_BETWEEN_WINDOWS = 10, /* Between telling others how far the peer has come. */
	ROUNDS_BETWEEN_REPEATS = 50, /* Of what the standby has been told, in case it was lost. */
	SAVING_MS = 10000,
	PATH_MTU_MS = 10 * 60 * 1000, /* RFC 8201, section 4 */
};

static void destroy(struct tp_vpn *vpn)
{
	for (unsigned id = 0; id < TP_INTERFACE_IDS; id++)
		free(vpn->tunnels[id].trouble);
	tp_keyring_destroy(vpn->keyring);
	tp_crypto_destroy(vpn->crypto);
	tp_ledger_close(vpn->ledger);
	free(vpn->cores);
	free(vpn);
}

static void equip_cores(const struct tp_pipeline *pipeline, struct tp_vpn *vpn)
{
	const struct tp_member_config *self = pipeline->hardware.started_with->cluster.self;

	vpn->cores = tp_allocate_lines(pipeline->express_count * sizeof(*vpn->cores));
	for (unsigned i = 0; i < pipeline->express_count; i++) {
		vpn->cores[i].nonce = tp_ledger_first_nonce(vpn->ledger, self ? self->id : 0, i);
		vpn->cores[i].has_company = pipeline->express_count > 1;
		tp_crypto_queue_init(vpn->crypto, i, &vpn->cores[i].queue);
	}
}

bool tp_tunnels_prepare(struct tp_pipeline *pipeline, const struct tp_snapshot *snapshot,
			struct tp_error *error)
{
	if (pipeline->vpn || !snapshot->tunnels || pipeline->hardware.is_offline)
		return true;

	struct tp_vpn *vpn =
		tp_allocate_lines(sizeof(*vpn) + pipeline->slow_count * sizeof(*vpn->incoming));

	vpn->crypto = tp_crypto_create(pipeline->express_count, error);
	if (vpn->crypto && !(vpn->keyring = tp_keyring_create(vpn->crypto, pipeline->readers)))
		tp_fail(error, "no memory for tunnels");
	if (!vpn->keyring) {
		destroy(vpn);
		return false;
	}
	vpn->ledger = tp_ledger_open(pipeline->inspection.folder, (uint64_t)time(NULL) * 1000);
	equip_cores(pipeline, vpn);
	tp_publish(pipeline->vpn, vpn);
	return true;
}

static void save(struct tp_vpn *vpn)
{
	tp_ledger_save(vpn->ledger);
	vpn->saved_ms = vpn->now_ms;
	vpn->must_save = false;
}

static void forget(struct tp_pipeline *pipeline, unsigned id)
{
	tp_tunnel_remove_all(pipeline, id);
	tp_tunnel_set_trouble(pipeline, id, NULL);
	pipeline->vpn->tunnels[id] = (struct tp_tunnel_state){0};
}

static void withdraw_outdated(struct tp_pipeline *pipeline, const struct tp_interface *tunnel)
{
	const struct tp_tunnel_config *config = tunnel->config->tunnel;
	struct tp_tunnel_state *state = tp_tunnel_state(pipeline, tunnel);
	uint64_t digest = config->digest + tp_tunnel_router(pipeline->snapshot, tunnel)->id;

	if (config->manual) {
		tp_manual_withdraw(pipeline, tunnel);
	} else if (state->digest != digest) {
		tp_tunnel_remove_all(pipeline, tunnel->id);
		tp_tunnel_set_trouble(pipeline, tunnel->id, NULL);
	}
	state->exists = true;
	state->digest = digest;
}

/* All SAs that go do so before any comes, since an SPI may pass from one tunnel to another. */
void tp_tunnels_follow(struct tp_pipeline *pipeline)
{
	const struct tp_snapshot *snapshot = pipeline->snapshot;
	struct tp_vpn *vpn = pipeline->vpn;

	if (!vpn)
		return;
	for (unsigned id = 0; id < TP_INTERFACE_IDS; id++) {
		if (tp_is_tunnel(&snapshot->interfaces[id]))
			withdraw_outdated(pipeline, &snapshot->interfaces[id]);
		else if (vpn->tunnels[id].exists)
			forget(pipeline, id);
	}
	for (size_t i = 0; i < snapshot->config->tunnel_count; i++) {
		const struct tp_interface *tunnel = snapshot->tunnels[i];

		if (tunnel->config->tunnel->manual)
			tp_manual_supply(pipeline, tunnel);
		TP_EACH_SA (sa, vpn->keyring, tunnel->id, TP_OUTBOUND)
			tp_tunnel_find_way(pipeline, sa);
		tp_tunnel_judge(pipeline, tunnel->id);
	}
	save(vpn);
}

void tp_tunnel_reset_manual(struct tp_pipeline *pipeline, const struct tp_interface *tunnel)
{
	tp_manual_withdraw(pipeline, tunnel);
	tp_manual_supply(pipeline, tunnel);
	save(pipeline->vpn);
}

void tp_tunnel_rewind(struct tp_pipeline *pipeline, const struct tp_interface *tunnel)
{
	struct tp_sa *inbound = pipeline->vpn->keyring->newest[TP_INBOUND][tunnel->id];

	if (inbound)
		tp_tunnel_restart_sa(pipeline, inbound, 0);
	save(pipeline->vpn);
}

static void tell_sequence(struct tp_vpn *vpn, struct tp_sa *sa, uint64_t sequence)
{
	sa->care.told_sequence = sequence;
	vpn->tunnels[sa->interface].has_news = true;
	if (sa->terms->is_manual)
		tp_ledger_note_sequence(vpn->ledger, sa->terms, sequence);
}

static void tend_outbound(struct tp_pipeline *pipeline, struct tp_sa *sa)
{
	struct tp_vpn *vpn = pipeline->vpn;
	uint64_t sequence = tp_sa_sequence(sa);

	tp_tunnel_find_way(pipeline, sa);
	if (sequence + TP_SEQUENCE_LEAD / 4 * 3 > sa->care.told_sequence) {
		tell_sequence(vpn, sa, sequence + TP_SEQUENCE_LEAD);
		vpn->must_save |= sa->terms->is_manual;
	}
	if (tp_load(sa->path_mtu) != 0 && sa->care.path_mtu_ms == 0)
		sa->care.path_mtu_ms = vpn->now_ms;
	if (sa->care.path_mtu_ms != 0 && vpn->now_ms >= sa->care.path_mtu_ms + PATH_MTU_MS) {
		sa->care.path_mtu_ms = 0;
		tp_store(sa->path_mtu, 0);
	}
}

/* The tunnels are spread over the rounds. */
static bool is_due(const struct tp_vpn *vpn, const struct tp_interface *tunnel, unsigned period)
{
	return (vpn->round + tunnel->id) % period == 0;
}

static void tend_sa(struct tp_pipeline *pipeline, const struct tp_interface *tunnel,
		    struct tp_sa *sa)
{
	struct tp_vpn *vpn = pipeline->vpn;

	if (sa->care.expires_ms != 0 && vpn->now_ms >= sa->care.expires_ms)
		tp_tunnel_remove(pipeline, sa);
	else if (sa->direction == TP_OUTBOUND)
		tend_outbound(pipeline, sa);
	else if (is_due(vpn, tunnel, ROUNDS_BETWEEN_WINDOWS) &&
		 tp_sa_sequence(sa) != sa->care.told_sequence)
		tell_sequence(vpn, sa, tp_sa_sequence(sa));
}

static void tend_tunnel(struct tp_pipeline *pipeline, const struct tp_interface *tunnel)
{
	struct tp_vpn *vpn = pipeline->vpn;

	if (tunnel->config->tunnel->manual && is_due(vpn, tunnel, ROUNDS_BETWEEN_READINGS))
		tp_manual_supply(pipeline, tunnel);
	for (unsigned direction = 0; direction < TP_ESP_DIRECTIONS; direction++)
		TP_EACH_SA (sa, vpn->keyring, tunnel->id, direction)
			tend_sa(pipeline, tunnel, sa);
	tp_tunnel_judge(pipeline, tunnel->id);
	vpn->tunnels[tunnel->id].has_news |= is_due(vpn, tunnel, ROUNDS_BETWEEN_REPEATS);
}

void tp_tunnels_tend(struct tp_pipeline *pipeline, uint64_t now_ms)
{
	struct tp_vpn *vpn = pipeline->vpn;
	size_t count = pipeline->snapshot->config->tunnel_count;

	if (!vpn) {
		tp_replica_take_news(pipeline);
		return;
	}
	vpn->now_ms = now_ms;

	size_t part = vpn->ticks++ % TICKS_PER_ROUND;

	vpn->round += part == 0;
	for (size_t i = count * part / TICKS_PER_ROUND; i < count * (part + 1) / TICKS_PER_ROUND;
	     i++)
		tend_tunnel(pipeline, pipeline->snapshot->tunnels[i]);
	tp_replica_give_news(pipeline);
	tp_replica_take_news(pipeline);
	tp_post_retry(pipeline, false);
	tp_keyring_collect(vpn->keyring);
	for (unsigned i = 0; i < pipeline->express_count; i++)
		vpn->must_save |= tp_ledger_note_nonce(vpn->ledger, tp_load(vpn->cores[i].nonce));
	if (vpn->must_save || now_ms >= vpn->saved_ms + SAVING_MS)
		save(vpn);
}

void tp_tunnels_stop(struct tp_pipeline *pipeline)
{
	struct tp_vpn *vpn = pipeline->vpn;
	uint64_t highest = 0;

	if (!vpn)
		return;
	for (unsigned id = 0; id < TP_INTERFACE_IDS; id++)
		if (vpn->tunnels[id].exists)
			forget(pipeline, id);
	tp_post_retry(pipeline, true);
	for (unsigned i = 0; i < pipeline->express_count; i++)
		highest = RTE_MAX(highest, tp_nonce_count(vpn->cores[i].nonce));
	tp_ledger_release_nonces(vpn->ledger, highest);
	save(vpn);
	destroy(vpn);
	pipeline->vpn = NULL;
}
