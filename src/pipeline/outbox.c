#include "pipeline/outbox.h"

#include "pipeline/loop.h"
#include "pipeline/shaping/shaper.h"
#include "pipeline/tunnel/outbound.h"
#include "pipeline/wiretap.h"

_Static_assert(TP_PORT_PLACES <= 64, "filled_ports has a bit for each");

void tp_outbox_transmit(struct tp_express *core, unsigned port, struct rte_mbuf **mbufs,
			unsigned count)
{
	const struct tp_outlets *outlets = &core->role.pipeline->outlets;
	unsigned sent = 0;

	if (unlikely(core->wiretap))
		tp_wiretap_offer(core->wiretap, core->role.index, port, TP_TAP_OUT, mbufs, count);
	if (likely(port < TP_NO_PORT))
		sent = outlets->transmit(outlets->context, port, core->role.index, mbufs, count);
	else if (port == TP_LOOP_PORT)
		sent = tp_loop_send(core, mbufs, count);
	else if (port >= TP_TUNNEL_PORT)
		sent = tp_tunnels_send(core, port, mbufs, count);
	for (; unlikely(sent < count); sent++) {
		tp_role_note_drop(&core->role, mbufs[sent], port, TP_DROP_TRANSMIT_FULL, 1);
		rte_pktmbuf_free(mbufs[sent]);
	}
}

static void empty_outbox(struct tp_express *core, unsigned port)
{
	unsigned count = core->outbox_counts[port];

	if (unlikely(core->role.snapshot->shaped_ports >> port & 1))
		count = tp_shaper_take(core, port, core->outboxes[port], count);
	tp_outbox_transmit(core, port, core->outboxes[port], count);
	core->outbox_counts[port] = 0;
}

TP_RARE void tp_outbox_open(struct tp_express *core, unsigned port)
{
	if (core->outbox_counts[port] > 0)
		empty_outbox(core, port);
	core->filled_ports |= UINT64_C(1) << port;
}

/* Emptying a tunnels' outbox fills others. */
void tp_outbox_flush(struct tp_express *core)
{
	while (core->filled_ports != 0) {
		unsigned port = (unsigned)__builtin_ctzll(core->filled_ports);

		core->filled_ports &= core->filled_ports - 1;
		empty_outbox(core, port);
	}
}
