#include "pipeline/bridge/notice.h"

#include "pipeline/emit.h"

enum {
	PLACES = RTE_DIM(((struct tp_stations *)NULL)->places),
	LOOKED_AT_ONCE = 64,
};

static void announce(struct tp_slow *core, const struct tp_bridge *bridge, uint64_t key)
{
	unsigned vlan = tp_station_vlan(key);
	struct tp_frame_header header = {.source = tp_station_mac(key),
					 .tag = (uint16_t)vlan,
					 .size = RTE_ETHER_HDR_LEN +
						 (vlan != 0 ? RTE_VLAN_HLEN : 0)};
	const struct tp_interface *home =
		tp_bridge_find(bridge, header.source, vlan, core->role.now_ms);

	for (unsigned i = 0; home && i < bridge->member_count; i++) {
		struct tp_interface guise;
		struct tp_packet out = {0};

		if (bridge->members[i] == home || !tp_emit_begin_vital(core, 0, &out))
			continue;
		tp_build_station_notice(&out, header.source);
		tp_emit_send(core, &out, tp_bridge_guise(&guise, bridge->members[i], header),
			     UINT64_MAX);
	}
}

bool tp_bridge_give_notice(struct tp_slow *core, size_t *place)
{
	const struct tp_snapshot *snapshot = core->role.snapshot;

	for (unsigned i = 0; i < LOOKED_AT_ONCE; i++) {
		if (*place / PLACES >= snapshot->config->bridge_count ||
		    tp_load(core->role.pipeline->stance) != TP_STANCE_MASTER)
			return false;

		const struct tp_bridge *bridge = &snapshot->bridges[*place / PLACES];
		uint64_t key = tp_observe(bridge->stations->places[(*place)++ % PLACES].key);

		if (key != 0) {
			announce(core, bridge, key);
			break;
		}
	}
	return true;
}
