#include "pipeline/cluster/member.h"

#include "base/heap.h"
#include "pipeline/cluster/ferry.h"
#include "pipeline/cluster/follower.h"
#include "pipeline/cluster/mail.h"
#include "pipeline/cluster/presence.h"

#include <stdlib.h>

#include <rte_string_fns.h>
#include <sodium.h>

struct tp_mac tp_cluster_mac(const char *cluster, const char *port, const char *member)
{
	char *names = tp_format("%s/%s/%s", cluster, port, member ?: "");
	uint8_t hash[crypto_hash_sha256_BYTES];
	struct tp_mac mac;

	crypto_hash_sha256(hash, (const uint8_t *)names, strlen(names));
	free(names);
	memcpy(mac.bytes, hash, sizeof(mac.bytes));
	mac.bytes[0] = RTE_ETHER_LOCAL_ADMIN_ADDR;
	return mac;
}

bool tp_cluster_allow_adoption(struct tp_pipeline *pipeline)
{
	/* The system backs only the pages of it that are used. */
	if (!pipeline->lineages)
		pipeline->lineages =
			tp_allocate(pipeline->table.capacity + 1, sizeof(*pipeline->lineages));
	return tp_table_enable_splices(&pipeline->table);
}

bool tp_cluster_enrol(struct tp_pipeline *pipeline)
{
	const struct tp_config *config = pipeline->hardware.started_with;
	struct tp_cluster_state *state = tp_allocate_lines(sizeof(*state));

	rte_strscpy(state->member, config->cluster.self->name, sizeof(state->member));
	for (size_t i = 0; i < config->port_count; i++)
		state->own_macs[i] =
			tp_cluster_mac(config->cluster.name, config->ports[i].name, state->member);
	pipeline->cluster = state;
	pipeline->table.changes = tp_changes_create(pipeline->table.capacity);
	tp_cluster_take_stance(pipeline, TP_STANCE_STANDBY, TP_CAUSE_STARTED, 0, 0);
	for (unsigned i = 0; i < pipeline->slow_count; i++)
		if (!(pipeline->slow[i]->follower = tp_follower_create()))
			return false;
	state->ferry = tp_ferry_create();
	state->mail = tp_mail_create();
	if (!state->ferry || !state->mail)
		return false;
	pipeline->express[0]->arrivals = state->ferry->inbound;
	return tp_cluster_allow_adoption(pipeline);
}

void tp_cluster_clear(struct tp_pipeline *pipeline)
{
	for (unsigned i = 0; i < pipeline->slow_count; i++)
		if (pipeline->slow[i])
			tp_follower_destroy(pipeline->slow[i]->follower);
	tp_changes_destroy(pipeline->table.changes);
	if (pipeline->cluster) {
		tp_ferry_destroy(pipeline->cluster->ferry);
		tp_mail_destroy(pipeline->cluster->mail);
	}
	free(pipeline->cluster);
	free(pipeline->lineages);
}

void tp_cluster_take_stance(struct tp_pipeline *pipeline, enum tp_stance stance,
			    enum tp_cause cause, uint64_t claims, uint64_t now_ms)
{
	struct tp_cluster_state *state = pipeline->cluster;
	bool was_standby = pipeline->stance == TP_STANCE_STANDBY;

	if (claims != state->claims)
		tp_store(state->claimed_ms, now_ms);
	tp_publish(pipeline->stance, stance);
	tp_publish(state->claims, claims);
	if (was_standby == (stance == TP_STANCE_STANDBY))
		return;
	state->history[state->role_changes % TP_ROLE_HISTORY] =
		(struct tp_role_change){stance, cause};
	tp_publish(state->role_changes, state->role_changes + 1);
}

TP_RARE bool tp_cluster_turn(struct tp_slow *core, bool time_has_passed)
{
	if (core->role.index == 0)
		tp_presence_turn(core, time_has_passed);
	return tp_follower_turn(core);
}

TP_RARE bool tp_cluster_defers_timer(struct tp_slow *core, tp_session_id id)
{
	const struct tp_pipeline *pipeline = core->role.pipeline;
	struct tp_session *sessions = pipeline->table.sessions;
	bool is_standby = tp_is_standby(pipeline);

	if (!is_standby && !sessions[id].is_adopted)
		return false;

	uint64_t from_ms = is_standby ? core->role.now_ms : tp_load(pipeline->cluster->claimed_ms);
	uint64_t due_ms =
		from_ms + UINT64_C(1000) * tp_session_timeout_s(&pipeline->table, id,
								&core->role.snapshot->config->flow);

	if (due_ms <= core->role.now_ms)
		return false;
	tp_wheel_remove(&core->keeper.wheel, sessions, id);
	tp_wheel_add(&core->keeper.wheel, sessions, id, due_ms);
	return true;
}

bool tp_cluster_spares(const struct tp_slow *core, tp_session_id id)
{
	const uint64_t grace_ms = 20000;
	const struct tp_pipeline *pipeline = core->role.pipeline;

	return pipeline->cluster && pipeline->table.sessions[id].is_adopted &&
	       core->role.now_ms < tp_load(pipeline->cluster->claimed_ms) + grace_ms;
}
