/* What tunnels have that outlasts a commit.
 *
 * Ownership: housekeeping makes it before the first configuration with a tunnel is published, and
 * it lasts as long as the pipeline. All is housekeeping's, but where a member says otherwise. */
#pragma once

#include "pipeline/host/allowance.h"
#include "pipeline/host/frames.h"
#include "pipeline/pipeline.h"
#include "vpn/esp.h"
#include "vpn/keyring.h"

enum {
	/* Others are told of sequence numbers this far ahead of use, so that whoever takes over is
	 * ahead of what the peer has seen. */
	TP_SEQUENCE_LEAD = 1 << 22,
	/* More than the cores can send under an SA in the moment in which it is being replaced. */
	TP_SEQUENCE_MARGIN = 1 << 13,
};

struct tp_tunnel_state {
	bool exists;
	bool has_news; /* For the standby. */
	uint64_t digest; /* Of the configuration under which its SAs were made. */
	uint64_t changed_ms; /* When it last went up or down. */
	char *trouble; /* What has kept it from getting keys, or NULL. */
	uint64_t faults[TP_ESP_FAULTS]; /* Of the SAs that it has no more. */
	uint64_t rekeys;
};

struct tp_vpn {
	struct tp_keyring *keyring;
	struct tp_esp_core *cores; /* By express core, and each that core's. */
	struct tp_crypto *crypto;
	struct tp_ledger *ledger;
	uint64_t now_ms; /* Of the last tending. */
	uint64_t saved_ms, round;
	bool must_save;
	size_t ticks;
	unsigned up_count;
	uint64_t audience; /* It changes when the standby may know nothing. */
	struct tp_tunnel_state tunnels[TP_INTERFACE_IDS];

	/* IKE's datagrams; see post.h. The rings are between housekeeping and a slow core. */
	struct tp_letter *waiting;
	unsigned waiting_count;
	struct tp_allowance allowance;
	struct tp_frames outgoing;
	struct tp_frames incoming[];
};

static inline struct tp_tunnel_state *tp_tunnel_state(const struct tp_pipeline *pipeline,
						      const struct tp_interface *tunnel)
{
	return &pipeline->vpn->tunnels[tunnel->id];
}
