/* Turns rates into the profiles of DPDK's meters. */
#include "base/limits.h"
#include "base/rate.h"
#include "net/scheduler.h"

/* A bucket holds this much time's worth of bytes besides one packet, so that a core which comes
 * late can catch up. A link's is small, because its bursts wait in the modem beyond. */
enum {
	LINK_BURST_MS = 4,
	CLASS_BURST_MS = 20,
	URGENT_SHARE = 50, /* One part in so many of a link. */
};

static uint64_t bytes_of(uint64_t rate)
{
	return (rate ?: TP_GREATEST_RATE) / 8;
}

static uint64_t depth_of(uint64_t rate, unsigned burst_ms, unsigned mtu)
{
	return bytes_of(rate) * burst_ms / 1000 + mtu;
}

static struct rte_meter_srtcm_profile limit_of(uint64_t rate, unsigned burst_ms, unsigned mtu)
{
	struct rte_meter_srtcm_params params = {.cir = bytes_of(rate),
						.cbs = depth_of(rate, burst_ms, mtu)};
	struct rte_meter_srtcm_profile profile;

	rte_meter_srtcm_profile_config(&profile, &params);
	return profile;
}

struct tp_link_terms tp_link_terms_for(uint64_t bandwidth, unsigned mtu)
{
	return (struct tp_link_terms){limit_of(bandwidth, LINK_BURST_MS, mtu),
				      limit_of(bandwidth / URGENT_SHARE, CLASS_BURST_MS, mtu)};
}

struct tp_class_terms tp_class_terms_for(const struct tp_treatment_config *treatment)
{
	uint64_t guaranteed = treatment->guaranteed ?: TP_LEAST_RATE; /* The meter needs one. */
	struct rte_meter_trtcm_params params = {
		.cir = bytes_of(guaranteed),
		.pir = bytes_of(treatment->maximum),
		.cbs = depth_of(guaranteed, CLASS_BURST_MS, TP_MAX_MTU),
		.pbs = depth_of(treatment->maximum, CLASS_BURST_MS, TP_MAX_MTU),
	};
	struct tp_class_terms terms = {
		.per_source = limit_of(treatment->per_source, CLASS_BURST_MS, TP_MAX_MTU),
		.priority = treatment->priority,
		.has_guarantee = treatment->guaranteed != 0,
		.tells_sources_apart = treatment->per_source != 0,
	};

	rte_meter_trtcm_profile_config(&terms.rates, &params);
	return terms;
}
