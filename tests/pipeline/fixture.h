/* A firewall whose cores are all played by the test's one thread, on the test's clock.
 *
 *   link     port         the firewall is at             behind the link's router
 *   INSIDE   lan          10.0.1.1     2001:db8:1::1     10.1.0.0/16      2001:db8:11::/48
 *   DMZ      lan, VLAN 20 10.0.2.1     2001:db8:2::1     10.2.0.0/16      2001:db8:22::/48
 *   OUTSIDE  wan          203.0.113.1  2001:db8:f::1     198.51.100.0/24  2001:db8:ff::/48
 *
 * The routers are static neighbours; any other host on a link has to be asked for. The DMZ has an
 * MTU of 1400. Each link is a zone of its name, and one policy permits everything.
 *
 * Stopping a firewall checks that it gives back every buffer and accounts for every packet. */
#pragma once

#include "eal.h"
#include "unit.h"

#include "base/heap.h"
#include "pipeline/commit.h"
#include "pipeline/packets.h"
#include "runtime/ports.h"

enum link {
	INSIDE,
	DMZ,
	OUTSIDE,
	LINKS,
};

enum {
	LAN,
	WAN,
	DMZ_MTU = 1400,
};

/* By family. */
extern const struct end clients[TP_FAMILIES], dmz_hosts[TP_FAMILIES], servers[TP_FAMILIES];

/* Zero gives the default. */
struct setup {
	unsigned express_cores, slow_cores; /* One of each. */
	unsigned shared_cores; /* How many have both roles. */
	bool has_ports; /* It starts the configured devices, and transmits on them. */
	bool has_all_buffers; /* As many as the pipeline asks for; by default, a few thousand. */
	unsigned mtu; /* Of the buffers. */
	bool has_own_links; /* Frames may leave on other ports and VLANs, and from any address. */
	const char
		*member; /* "a" or "b": it is that member of a pair, and starts as the standby. */
};

struct frame {
	enum link link;
	unsigned port;
	uint8_t destination[6], source[6];
	uint16_t tag; /* 0 if it has none. */
	struct datagram datagram;
};

struct totals {
	uint64_t received, express, slow, host, dropped, drops[TP_DROPS];
	uint64_t opened, ended, errors_sent, errors_suppressed;
};

struct firewall {
	struct tp_config *config, *committed;
	const char *member;
	struct tp_core_plan plan;
	struct tp_core_counters *counters;
	struct rte_mempool *buffers;
	struct tp_ports ports;
	struct tp_pipeline *pipeline;
	uint64_t now_ms;
	bool refuses_to_transmit, has_own_links;
	/* What has come out since firewall_forget. */
	struct frame *frames;
	struct tp_event *events;
	size_t frame_count, frame_capacity, event_count, event_capacity;
	struct firewall *next; /* The one that the same test started before it. */
};

/* `changes` is a format for JSON members, with ' for ", that are merged into the configuration
 * above. The firewall is stopped by the teardown of FIREWALL_TEST. */
struct firewall *firewall_start_with(struct setup setup, const char *changes, ...)
	__attribute__((format(printf, 2, 3), returns_nonnull));
#define firewall_start(...) firewall_start_with((struct setup){0}, __VA_ARGS__)
#define NO_CHANGES "'version': 1"

int stop_firewalls(void **state);
#define FIREWALL_TEST(test) cmocka_unit_test_teardown(test, stop_firewalls)

/* Commits the configuration above with these changes, in which null removes a zone or interface.
 * Returns how many sessions that ended. `patience` stands for the time in which the cores turn. */
uint64_t firewall_commit_with(struct firewall *firewall, struct tp_patience patience,
			      const char *changes);
uint64_t firewall_commit(struct firewall *firewall, const char *changes);
struct tp_patience firewall_patience(struct firewall *firewall);

enum link link_of(const char *address);
unsigned port_of(enum link link);
/* The datagram as a frame for the firewall on this link. */
struct rte_mbuf *firewall_frame(struct firewall *firewall, enum link link,
				const struct datagram *datagram);
/* Takes note of a frame that has left, and frees it. */
void firewall_capture(struct firewall *firewall, unsigned port, struct rte_mbuf *mbuf);
void firewall_forget(struct firewall *firewall);

/* An express core receives, on the link of the source. No core takes a turn. */
void firewall_receive(struct firewall *firewall, unsigned core, const struct datagram *datagram);
void firewall_receive_packet(struct firewall *firewall, unsigned core, struct packet packet);
void firewall_settle(struct firewall *firewall);
void firewall_wait(struct firewall *firewall, uint64_t ms);

/* Each forgets earlier output, delivers one frame and settles. It returns the reason for which
 * anything was dropped, or TP_PASS. */
enum tp_drop send_frame(struct firewall *firewall, unsigned port, struct rte_mbuf *mbuf);
enum tp_drop send_on(struct firewall *firewall, enum link link, const struct datagram *datagram);
enum tp_drop send_datagram(struct firewall *firewall, const struct datagram *datagram);
enum tp_drop send_packet(struct firewall *firewall, struct packet packet);

/* Whether the packet is forwarded with these ends and one hop less, and otherwise byte for byte as
 * it came, on the right link and with right checksums. If not, they print why. */
bool passes_as(struct firewall *firewall, struct packet packet, struct end from, struct end to);
bool passes(struct firewall *firewall, struct packet packet);
/* Whether this packet, and nothing else, has come out. */
bool has_sent_only(const struct firewall *firewall, struct packet packet);
const struct datagram *only_output(const struct firewall *firewall);

struct totals totals_of(const struct firewall *firewall);
uint64_t session_count(const struct firewall *firewall);

const char *fate_name(enum tp_drop fate);
#define assert_fate(fate, expected) assert_string_equal(fate_name(fate), fate_name(expected))
/* That there have been this many drops for this reason, and none for another. */
#define assert_only_drops(firewall, reason, count) \
	do { \
		assert_int_equal(totals_of(firewall).drops[reason], count); \
		assert_int_equal(totals_of(firewall).dropped, count); \
	} while (0)

/* A number below `limit`. The same seed gives the same numbers everywhere. */
uint32_t random_below(uint64_t *seed, uint32_t limit);
