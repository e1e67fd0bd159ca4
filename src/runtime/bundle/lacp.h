/* The Link Aggregation Control Protocol (IEEE 802.1AX) for one bundle, always active.
 *
 * The bonding driver's own machine cannot ask for the fast rate or tell of a minimum of links, and
 * it aggregates links that lead to different partners. So this one steers the driver.
 *
 * Ownership: plain data, which the caller guards. It knows no device and no clock. */
#pragma once

#include "config/ports.h"

enum {
	TP_LACP_FRAME_SIZE = 124
};

enum tp_lacp_state {
	TP_LACP_ACTIVE = 1 << 0,
	TP_LACP_FAST = 1 << 1,
	TP_LACP_AGGREGATES = 1 << 2,
	TP_LACP_IN_SYNC = 1 << 3,
	TP_LACP_COLLECTING = 1 << 4,
	TP_LACP_DISTRIBUTING = 1 << 5,
	TP_LACP_DEFAULTED = 1 << 6,
	TP_LACP_EXPIRED = 1 << 7,
};

/* One end of a link as frames have it, so its numbers are big-endian. */
struct tp_lacp_end {
	uint16_t system_priority;
	struct tp_mac system;
	uint16_t key;
	uint16_t port_priority, port;
	uint8_t state;
} __attribute__((packed));

/* How far a link has come. */
enum tp_lacp_stage {
	TP_LACP_NO_CARRIER,
	TP_LACP_NO_PARTNER,
	TP_LACP_LOOPED, /* It hears this system. */
	TP_LACP_OTHER_PARTNER, /* Not the one that the bundle has chosen. */
	TP_LACP_TOO_FEW,
	TP_LACP_NEGOTIATING,
	TP_LACP_CARRYING,
};

struct tp_lacp_link {
	struct tp_lacp_end actor, partner;
	struct tp_mac source;
	enum tp_lacp_stage stage;
	bool is_heard; /* The partner's last frame has not expired. */
	bool is_understood; /* It described this end rightly. */
	bool is_selected, must_tell;
	uint64_t heard_ms, told_ms;
	uint64_t free_ms[3]; /* When each of the latest frames stops counting against the rate. */
};

struct tp_lacp {
	struct tp_lacp_link links[TP_MAX_BUNDLE_LINKS];
	unsigned count;
	unsigned min_links; /* These two may change at any time. */
	bool is_fast;
};

/* The link starts without a carrier. `source` is the address that its frames come from. */
void tp_lacp_add_link(struct tp_lacp *lacp, struct tp_mac system, uint16_t key, uint16_t port,
		      struct tp_mac source);
void tp_lacp_set_carrier(struct tp_lacp_link *link, bool has_carrier);
/* False if the frame is malformed, and then nothing changes. */
bool tp_lacp_receive(struct tp_lacp_link *link, const void *frame, size_t size, uint64_t now_ms);
/* Brings each link's stage and state up to date. */
void tp_lacp_decide(struct tp_lacp *lacp, uint64_t now_ms);

bool tp_lacp_is_due(const struct tp_lacp_link *link, uint64_t now_ms);
void tp_lacp_write(const struct tp_lacp_link *link, void *frame);
void tp_lacp_note_sent(struct tp_lacp_link *link, uint64_t now_ms);
