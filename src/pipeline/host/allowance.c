#include "pipeline/host/allowance.h"

#include "base/atomic.h"

#include <rte_common.h>

enum {
	NS_PER_MS = 1000 * 1000,
	BURST_NS = 250 * NS_PER_MS,
	/* Sending little is sending less than these parts of the rate. */
	SOURCE_SHARE = 32,
	INTERFACE_SHARE = 8,
};

static uint64_t debt_of(const uint64_t *paid_ns, uint64_t now_ns)
{
	return RTE_MAX(tp_load(*paid_ns), now_ns) - now_ns;
}

/* Debts have a ceiling, so that a sender which has stopped is soon forgiven. */
static void charge(uint64_t *paid_ns, uint64_t cost_ns, uint64_t now_ns)
{
	uint64_t debt_ns = debt_of(paid_ns, now_ns) + cost_ns;

	tp_store(*paid_ns, now_ns + RTE_MIN(debt_ns, UINT64_C(4) * BURST_NS));
}

bool tp_allowance_admit(struct tp_allowance *allowance, struct tp_sender sender, uint32_t rate,
			uint64_t now_ms)
{
	uint64_t now_ns = now_ms * NS_PER_MS, cost_ns = UINT64_C(1000) * NS_PER_MS / rate;
	uint64_t *source = &allowance->by_source[sender.source];
	uint64_t *interface = &allowance->by_interface[sender.interface];
	uint64_t limit_ns = debt_of(source, now_ns) >= BURST_NS      ? BURST_NS / 2
			    : debt_of(interface, now_ns) >= BURST_NS ? BURST_NS / 4 * 3
								     : BURST_NS;

	if (debt_of(&allowance->all, now_ns) >= limit_ns)
		return false;
	charge(&allowance->all, cost_ns, now_ns);
	charge(source, cost_ns * SOURCE_SHARE, now_ns);
	charge(interface, cost_ns * INTERFACE_SHARE, now_ns);
	return true;
}
