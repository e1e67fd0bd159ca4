#include "runtime/bundle/bundle.h"

#include "base/heap.h"
#include "base/log.h"
#include "runtime/clock.h"

#include <pthread.h>
#include <stdlib.h>

#include <rte_alarm.h>
#include <rte_eth_bond.h>
#include <rte_eth_bond_8023ad.h>
#include <rte_ethdev.h>

enum {
	LOOK_MS = 2,
	DELIVERY_MS = 10, /* The driver hands over one LACP frame of each link this often. */
	DRAINED_AT_ONCE = 32,
	DRAINING_ROUNDS = 8,
	/* For each link the driver makes a pool with a small buffer for every descriptor. */
	HEAP_PER_DESCRIPTOR = 1024,
	HEAP_PER_LINK = 1 << 20,
};

struct tp_bundle {
	const struct tp_port_config *config;
	uint16_t device, links[TP_MAX_BUNDLE_LINKS];
	struct tp_clock clock;
	struct rte_mempool *pool;
	void (*on_change)(void *context);
	void *context;

	_Alignas(64) pthread_mutex_t lock; /* Guards the rest. */
	struct tp_lacp lacp;
	struct tp_bundle_state state;
	bool is_lowered;
};

/* The driver's callback comes with nothing but the link's device. */
static struct {
	struct tp_bundle *bundle;
	unsigned link;
} owners[RTE_MAX_ETHPORTS];

static bool runs_lacp(const struct tp_bundle *bundle)
{
	return bundle->config->bundle.mode == TP_BUNDLE_LACP;
}

static void on_lacp_frame(uint16_t device, struct rte_mbuf *mbuf)
{
	struct tp_bundle *bundle = owners[device].bundle;
	unsigned link = owners[device].link;

	pthread_mutex_lock(&bundle->lock);
	if (!tp_lacp_receive(&bundle->lacp.links[link], rte_pktmbuf_mtod(mbuf, void *),
			     mbuf->data_len, tp_clock_ms(bundle->clock)))
		bundle->state.links[link].malformed++;
	pthread_mutex_unlock(&bundle->lock);
	rte_pktmbuf_free(mbuf);
}

static void note_carrier(struct tp_bundle *bundle, unsigned link, bool has_carrier)
{
	struct tp_bundle_link_state *state = &bundle->state.links[link];
	struct rte_eth_link read = {0};

	if (state->has_carrier == has_carrier)
		return;
	if (has_carrier)
		rte_eth_link_get_nowait(bundle->links[link], &read);
	state->has_carrier = has_carrier;
	state->speed_mbps = read.link_speed != RTE_ETH_SPEED_NUM_UNKNOWN ? read.link_speed : 0;
	state->changes++;
}

static void read_carriers(struct tp_bundle *bundle)
{
	uint16_t up[RTE_MAX_ETHPORTS];
	int up_count = rte_eth_bond_active_slaves_get(bundle->device, up, TP_COUNT(up));

	for (unsigned link = 0; link < bundle->config->bundle.count; link++) {
		bool is_up = false;

		for (int i = 0; i < up_count; i++)
			is_up |= up[i] == bundle->links[link];
		note_carrier(bundle, link, is_up && !bundle->is_lowered);
	}
}

static void note_link(struct tp_bundle *bundle, unsigned link, const char *word, bool works,
		      bool carries)
{
	struct tp_bundle_link_state *state = &bundle->state.links[link];
	const char *device = bundle->config->bundle.devices[link];

	if (strcmp(state->state, word) != 0)
		tp_log("ports.%s: %.*s is now %s", bundle->config->name, (int)strcspn(device, ","),
		       device, word);
	state->state = word;
	bundle->state.working += works;
	bundle->state.speed_mbps += carries ? state->speed_mbps : 0;
}

static void follow_active_link(struct tp_bundle *bundle)
{
	int active = rte_eth_bond_primary_get(bundle->device);

	for (unsigned link = 0; link < bundle->config->bundle.count; link++) {
		bool works = bundle->state.links[link].has_carrier;
		bool carries = works && bundle->links[link] == active;

		note_link(bundle, link,
			  carries ? "active"
			  : works ? "backup"
				  : "down",
			  works, carries);
	}
}

/* A frame that finds no buffer or no room is still due at the next look. */
static void send_lacp_frame(struct tp_bundle *bundle, unsigned link, uint64_t now_ms)
{
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(bundle->pool);

	if (!mbuf)
		return;
	tp_lacp_write(&bundle->lacp.links[link], rte_pktmbuf_append(mbuf, TP_LACP_FRAME_SIZE));
	if (rte_eth_bond_8023ad_ext_slowtx(bundle->device, bundle->links[link], mbuf) == 0)
		tp_lacp_note_sent(&bundle->lacp.links[link], now_ms);
	else
		rte_pktmbuf_free(mbuf);
}

static void obey_lacp(struct tp_bundle *bundle, unsigned link, uint64_t now_ms)
{
	static const char *const words[] = {
		[TP_LACP_NO_CARRIER] = "down", [TP_LACP_NO_PARTNER] = "no-partner",
		[TP_LACP_LOOPED] = "looped",   [TP_LACP_OTHER_PARTNER] = "other-partner",
		[TP_LACP_TOO_FEW] = "too-few", [TP_LACP_NEGOTIATING] = "negotiating",
		[TP_LACP_CARRYING] = "active",
	};
	const struct tp_lacp_link *own = &bundle->lacp.links[link];
	struct tp_bundle_link_state *state = &bundle->state.links[link];
	uint16_t device = bundle->links[link];
	bool collects = own->actor.state & TP_LACP_COLLECTING;
	bool carries = own->stage == TP_LACP_CARRYING;

	/* Packet cores read these for every burst, so they are written only to change them. */
	if (rte_eth_bond_8023ad_ext_collect_get(bundle->device, device) == !collects)
		rte_eth_bond_8023ad_ext_collect(bundle->device, device, collects);
	if (rte_eth_bond_8023ad_ext_distrib_get(bundle->device, device) == !carries)
		rte_eth_bond_8023ad_ext_distrib(bundle->device, device, carries);
	if (tp_lacp_is_due(own, now_ms))
		send_lacp_frame(bundle, link, now_ms);
	state->has_partner = own->is_heard;
	state->actor = own->actor;
	state->partner = own->partner;
	note_link(bundle, link, words[own->stage], carries, carries);
}

/* The driver stops collecting on a link that went and came back between two looks. */
static bool has_flapped(const struct tp_bundle *bundle, unsigned link)
{
	return bundle->lacp.links[link].actor.state & TP_LACP_COLLECTING &&
	       rte_eth_bond_8023ad_ext_collect_get(bundle->device, bundle->links[link]) == 0;
}

static void run_lacp(struct tp_bundle *bundle)
{
	struct tp_lacp *lacp = &bundle->lacp;
	uint64_t now_ms = tp_clock_ms(bundle->clock);

	for (unsigned link = 0; link < lacp->count; link++) {
		if (has_flapped(bundle, link))
			note_carrier(bundle, link, false);
		tp_lacp_set_carrier(&lacp->links[link], bundle->state.links[link].has_carrier);
	}
	tp_lacp_decide(lacp, now_ms);
	for (unsigned link = 0; link < lacp->count; link++)
		obey_lacp(bundle, link, now_ms);
}

static void look(void *context)
{
	struct tp_bundle *bundle = context;
	struct tp_bundle_state *state = &bundle->state;

	pthread_mutex_lock(&bundle->lock);

	bool was_up = state->is_up;
	uint32_t former_speed = state->speed_mbps;

	state->working = state->speed_mbps = 0;
	read_carriers(bundle);
	if (runs_lacp(bundle))
		run_lacp(bundle);
	else
		follow_active_link(bundle);
	state->is_up = state->working >= state->min_links;

	bool has_changed = state->is_up != was_up || state->speed_mbps != former_speed;

	pthread_mutex_unlock(&bundle->lock);
	if (has_changed)
		bundle->on_change(bundle->context);
	rte_eal_alarm_set(LOOK_MS * 1000, look, bundle);
}

static struct tp_mac mac_of(uint16_t device)
{
	struct rte_ether_addr address = {0};
	struct tp_mac mac;

	rte_eth_macaddr_get(device, &address);
	memcpy(&mac, &address, sizeof(mac));
	return mac;
}

/* A switch that saw one system in both members of a pair would spread its traffic over the two.
 * Their devices' addresses may be equal, as in cloned machines, but their ids never are. */
static struct tp_mac system_of(const struct tp_cluster_config *cluster, uint16_t first_link)
{
	uint32_t sum = 0;

	if (!cluster->self)
		return mac_of(first_link);
	for (const char *letter = cluster->name; *letter != '\0'; letter++)
		sum = sum * 131 + (unsigned char)*letter;
	return (struct tp_mac){{RTE_ETHER_LOCAL_ADMIN_ADDR, (uint8_t)(sum >> 24),
				(uint8_t)(sum >> 16), (uint8_t)(sum >> 8), (uint8_t)sum,
				(uint8_t)cluster->self->id}};
}

/* A tap claims to report its link by interrupt and calls nobody, so the driver would never learn of
 * a change. It polls a device without that claim, which ethdev has no call to withdraw. */
static void have_polled_if_silent(uint16_t device)
{
	struct rte_eth_dev_info info;

	if (rte_eth_dev_info_get(device, &info) == 0 && strcmp(info.driver_name, "net_tap") == 0)
		*(uint32_t *)(uintptr_t)info.dev_flags &= ~RTE_ETH_DEV_INTR_LSC;
}

static bool take_over_lacp(uint16_t device)
{
	struct rte_eth_bond_8023ad_conf conf;

	if (rte_eth_bond_8023ad_conf_get(device, &conf) != 0)
		return false;
	conf.slowrx_cb = on_lacp_frame;
	conf.update_timeout_ms = DELIVERY_MS;
	return rte_eth_bond_8023ad_setup(device, &conf) == 0 &&
	       rte_eth_bond_xmit_policy_set(device, BALANCE_XMIT_POLICY_LAYER34) == 0;
}

static bool make_device(struct tp_bundle *bundle, unsigned port)
{
	int node = rte_eth_dev_socket_id(bundle->links[0]);
	char *name = tp_format("net_bonding_port%u", port);
	int device = rte_eth_bond_create(
		name, runs_lacp(bundle) ? BONDING_MODE_8023AD : BONDING_MODE_ACTIVE_BACKUP,
		(uint8_t)(node >= 0 ? node : rte_socket_id_by_idx(0)));

	free(name);
	bundle->device = (uint16_t)device;
	if (device < 0 || (runs_lacp(bundle) && !take_over_lacp(bundle->device)))
		return false;
	for (unsigned link = 0; link < bundle->config->bundle.count; link++) {
		have_polled_if_silent(bundle->links[link]);
		if (rte_eth_bond_slave_add(bundle->device, bundle->links[link]) != 0)
			return false;
	}
	return rte_eth_bond_link_monitoring_set(bundle->device, LOOK_MS) == 0;
}

struct tp_bundle *tp_bundle_create(const struct tp_config *config, unsigned port,
				   const uint16_t *links, struct tp_error *error)
{
	struct tp_bundle *bundle = tp_allocate_lines(sizeof(*bundle));
	struct tp_mac system = system_of(&config->cluster, links[0]);

	*bundle = (struct tp_bundle){.config = &config->ports[port],
				     .clock = tp_clock_calibrated(),
				     .lock = PTHREAD_MUTEX_INITIALIZER};
	for (unsigned link = 0; link < bundle->config->bundle.count; link++) {
		uint16_t device = bundle->links[link] = links[link];

		owners[device].bundle = bundle;
		owners[device].link = link;
		bundle->state.links[link].state = "down";
		tp_lacp_add_link(&bundle->lacp, system, (uint16_t)(port + 1), device + 1,
				 mac_of(device));
	}
	tp_bundle_adjust(bundle, &bundle->config->bundle);
	if (make_device(bundle, port))
		return bundle;
	tp_fail(error, "ports.%s.bundle: net_bonding refused to join these devices",
		bundle->config->name);
	free(bundle);
	return NULL;
}

void tp_bundle_destroy(struct tp_bundle *bundle)
{
	free(bundle);
}

uint16_t tp_bundle_device(const struct tp_bundle *bundle)
{
	return bundle->device;
}

size_t tp_bundle_heap_size(const struct tp_port_config *config, unsigned descriptors)
{
	return config->bundle.count * (HEAP_PER_LINK + (size_t)descriptors * HEAP_PER_DESCRIPTOR);
}

void tp_bundle_watch(struct tp_bundle *bundle, struct rte_mempool *pool,
		     void (*on_change)(void *context), void *context)
{
	bundle->pool = pool;
	bundle->on_change = on_change;
	bundle->context = context;
	rte_eal_alarm_set(LOOK_MS * 1000, look, bundle);
}

void tp_bundle_unwatch(struct tp_bundle *bundle)
{
	rte_eal_alarm_cancel(look, bundle);
}

void tp_bundle_adjust(struct tp_bundle *bundle, const struct tp_bundle_config *config)
{
	pthread_mutex_lock(&bundle->lock);
	bundle->state.min_links = bundle->lacp.min_links = config->min_links;
	bundle->lacp.is_fast = config->is_fast;
	pthread_mutex_unlock(&bundle->lock);
}

void tp_bundle_set_lowered(struct tp_bundle *bundle, bool is_lowered)
{
	pthread_mutex_lock(&bundle->lock);
	bundle->is_lowered = is_lowered;
	pthread_mutex_unlock(&bundle->lock);
}

struct tp_bundle_state tp_bundle_state(struct tp_bundle *bundle)
{
	pthread_mutex_lock(&bundle->lock);

	struct tp_bundle_state state = bundle->state;

	pthread_mutex_unlock(&bundle->lock);
	return state;
}

static void drain(uint16_t device, uint16_t queue)
{
	struct rte_mbuf *mbufs[DRAINED_AT_ONCE];
	unsigned count = DRAINED_AT_ONCE;

	for (unsigned round = 0; round < DRAINING_ROUNDS && count == DRAINED_AT_ONCE; round++) {
		count = rte_eth_rx_burst(device, queue, mbufs, DRAINED_AT_ONCE);
		rte_pktmbuf_free_bulk(mbufs, count);
	}
}

unsigned tp_bundle_tend(const struct tp_bundle *bundle, uint16_t receive_queue,
			uint16_t transmit_queue)
{
	unsigned active = 0;

	if (runs_lacp(bundle)) {
		rte_eth_tx_burst(bundle->device, transmit_queue, NULL, 0);
		return 0;
	}
	for (unsigned link = 0; link < bundle->config->bundle.count; link++) {
		if (bundle->links[link] == rte_eth_bond_primary_get(bundle->device))
			active = link;
		else
			drain(bundle->links[link], receive_queue);
	}
	return active;
}
