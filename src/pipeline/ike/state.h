/* What the parts of IKE's keeper share. All of it is housekeeping's. */
#pragma once

#include "pipeline/ike/channel.h"
#include "pipeline/ike/charon.h"
#include "pipeline/ike/vici_client.h"
#include "pipeline/tunnel/sas.h"

enum tp_ike_stage {
	TP_IKE_UNLOADED,
	TP_IKE_LOADING,
	TP_IKE_LOADED,
};

/* Where a tunnel has its own end. */
struct tp_ike_end {
	struct tp_address local;
	unsigned outer; /* The identifier of the interface that has it. */
};

struct tp_ike_tunnel {
	bool exists;
	struct tp_ike_end end;
	enum tp_ike_stage stage;
	uint32_t connection; /* 0 while it is unloaded. */
	uint64_t digest; /* As its tp_tunnel_state had it. */
	uint64_t credentials_digest, revocation_digest; /* Of what charon has. */
	bool must_read; /* Its files, though it is loaded. */
	bool is_up; /* As the log has it. */
	uint64_t read_ms, call_ms, report_ms; /* When each is next due. */
	bool is_complete; /* It wants no more children. */
	unsigned calls; /* Since it last was. */
	enum tp_ike_fault fault;
	uint64_t fault_ms, logged_ms; /* 0 for never. */
};

struct tp_ike {
	struct tp_pipeline *pipeline;
	struct event_base *loop;
	const char *state_dir;
	size_t tunnel_count, ticks;
	bool is_active; /* There are tunnels, and this member is no standby. */

	struct tp_charon charon;
	struct tp_keying_channel *channel; /* NULL unless charon runs. */
	struct tp_vici_client *vici; /* Likewise. */
	uint64_t start_ms; /* When it was started, or else is to be. */
	unsigned failures; /* Of charon, in a row. */
	uint32_t loadings;

	/* Of tunnels that have just gone or changed, whose peers are still to be told. */
	struct tp_ike_end *departed;
	size_t departed_count, departed_capacity;
	uint64_t farewell_ms; /* Until when. */

	struct tp_ike_tunnel tunnels[TP_INTERFACE_IDS];
};

static inline uint64_t tp_ike_now_ms(const struct tp_ike *ike)
{
	return ike->pipeline->vpn->now_ms;
}

static inline bool tp_has_ike(const struct tp_interface *interface)
{
	return tp_is_tunnel(interface) && interface->config->tunnel->ike;
}

/* NULL for one that has been unloaded, of which charon may speak for a moment longer. */
static inline const struct tp_interface *tp_ike_tunnel_of(const struct tp_ike *ike,
							  uint32_t connection)
{
	unsigned id = connection % TP_INTERFACE_IDS;
	const struct tp_interface *tunnel = &ike->pipeline->snapshot->interfaces[id];

	return connection != 0 && ike->tunnels[id].connection == connection && tp_has_ike(tunnel)
		       ? tunnel
		       : NULL;
}
