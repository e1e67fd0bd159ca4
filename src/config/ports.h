/* The part of the model that describes ports. */
#pragma once

#include "base/address.h"
#include "base/limits.h"
#include "base/range_set.h"

enum tp_fec {
	TP_FEC_AUTO,
	TP_FEC_OFF,
	TP_FEC_BASER,
	TP_FEC_RS,
};

/* What a port does with pause frames. */
enum tp_flow_control {
	TP_PAUSE_OFF,
	TP_PAUSE_RECEIVE, /* It obeys them. */
	TP_PAUSE_TRANSMIT, /* It sends them. */
	TP_PAUSE_BOTH,
};

/* What the XDP shield gives to the kernel. */
struct tp_xdp_management {
	struct tp_address_set addresses;
	struct tp_address_set shared; /* Those of the addresses that an interface has too. */
	const struct tp_address_set *sources;
	struct tp_range_set services; /* Of tp_service_number. */
};

struct tp_xdp_config {
	const char *interface; /* The kernel's, if this is an af_xdp port. */
	bool takes_shield;
	unsigned feeds[TP_MAX_XDP_FEEDS];
	size_t feed_count;
	const struct tp_xdp_management *management; /* NULL if the kernel gets nothing. */
};

static inline bool tp_xdp_is_used(const struct tp_xdp_config *xdp)
{
	return xdp->feed_count > 0 || xdp->management != NULL;
}

struct tp_port_config {
	const char *name;
	const char *device; /* Empty if only members give one, and this is no member's view. */
	bool has_mac;
	struct tp_mac mac;
	uint32_t speed_mbps; /* 0 negotiates. */
	enum tp_fec fec;
	enum tp_flow_control flow_control;
	unsigned descriptors; /* In each queue. 0 leaves the choice to the data plane. */
	bool disabled;
	struct tp_xdp_config xdp;
	bool is_mirror;
};
