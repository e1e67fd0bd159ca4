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

enum {
	TP_MAX_BUNDLE_LINKS = 8
};

enum tp_bundle_mode {
	TP_BUNDLE_LACP,
	TP_BUNDLE_ACTIVE_BACKUP,
};

struct tp_bundle_config {
	const char *devices[TP_MAX_BUNDLE_LINKS];
	unsigned count; /* 0 if the port is not a bundle. */
	unsigned min_links;
	enum tp_bundle_mode mode;
	bool is_fast; /* The partner is asked for an LACP frame every second. */
};

struct tp_port_config {
	const char *name;
	/* Empty if only members give one, and this is no member's view. A bundle's is a phrase that
	 * lists its devices. */
	const char *device;
	struct tp_bundle_config bundle;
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

static inline bool tp_port_is_bundle(const struct tp_port_config *port)
{
	return port->bundle.count > 0;
}

/* A port that is not a bundle has one link. */
static inline unsigned tp_port_link_count(const struct tp_port_config *port)
{
	return tp_port_is_bundle(port) ? port->bundle.count : 1;
}

static inline const char *tp_port_link_device(const struct tp_port_config *port, unsigned link)
{
	return tp_port_is_bundle(port) ? port->bundle.devices[link] : port->device;
}
