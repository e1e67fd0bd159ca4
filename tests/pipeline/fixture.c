#include "pipeline/fixture.h"

#include "config/load.h"
#include "pipeline/cluster/gate.h"
#include "pipeline/worker.h"
#include "runtime/objects.h"

#include <stdlib.h>

enum {
	START_MS = 1000000,
	FEW_BUFFERS = 2048,
	DMZ_VLAN = 20,
	WAIT_STEPS = 64,
};

const struct end clients[] = {{"10.1.0.10", 40000}, {"2001:db8:11::10", 40000}};
const struct end dmz_hosts[] = {{"10.2.0.80", 8080}, {"2001:db8:22::80", 8080}};
const struct end servers[] = {{"198.51.100.7", 80}, {"2001:db8:ff::7", 80}};

static const char network[] =
	"'version': 1, 'dataplane': {'max-sessions': 4096},"
	"'ports': {'lan': {'device': 'net_ring_lan', 'mac': '02:00:00:00:00:01'},"
	"          'wan': {'device': 'net_ring_wan', 'mac': '02:00:00:00:00:02'}},"
	"'zones': {'inside': {'host-inbound': ['ping']}, 'dmz': {}, 'outside': {}},"
	"'interfaces': {"
	"  'inside': {'port': 'lan', 'zone': 'inside',"
	"             'addresses': ['10.0.1.1/24', '2001:db8:1::1/64']},"
	"  'dmz': {'port': 'lan', 'vlan': 20, 'zone': 'dmz', 'mtu': 1400,"
	"          'addresses': ['10.0.2.1/24', '2001:db8:2::1/64']},"
	"  'outside': {'port': 'wan', 'zone': 'outside',"
	"              'addresses': ['203.0.113.1/24', '2001:db8:f::1/64']}},"
	"'routes': [{'prefix': '10.1.0.0/16', 'via': '10.0.1.254'},"
	"           {'prefix': '10.2.0.0/16', 'via': '10.0.2.254'},"
	"           {'prefix': '198.51.100.0/24', 'via': '203.0.113.254'},"
	"           {'prefix': '2001:db8:11::/48', 'via': '2001:db8:1::fe'},"
	"           {'prefix': '2001:db8:22::/48', 'via': '2001:db8:2::fe'},"
	"           {'prefix': '2001:db8:ff::/48', 'via': '2001:db8:f::fe'}],"
	"'neighbors': ["
	"  {'interface': 'inside', 'address': '10.0.1.254', 'mac': '02:00:00:00:01:fe'},"
	"  {'interface': 'inside', 'address': '2001:db8:1::fe', 'mac': '02:00:00:00:01:fe'},"
	"  {'interface': 'dmz', 'address': '10.0.2.254', 'mac': '02:00:00:00:02:fe'},"
	"  {'interface': 'dmz', 'address': '2001:db8:2::fe', 'mac': '02:00:00:00:02:fe'},"
	"  {'interface': 'outside', 'address': '203.0.113.254', 'mac': '02:00:00:00:03:fe'},"
	"  {'interface': 'outside', 'address': '2001:db8:f::fe', 'mac': '02:00:00:00:03:fe'}],"
	"'policies': [{'name': 'all', 'action': 'permit'}]";

static const char cluster[] =
	"'cluster': {'name': 'pair', 'key': 'sixteen characters', 'members': {"
	"  'a': {'id': 1, 'addresses': ['169.254.1.1'],"
	"        'interfaces': {'inside': {'addresses': ['10.0.1.2/24']}}},"
	"  'b': {'id': 2, 'addresses': ['169.254.1.2'],"
	"        'interfaces': {'inside': {'addresses': ['10.0.1.3/24']}}}}}";

/* Those that the running test has started, newest first. */
static struct firewall *running;

static json_t *parse_members(const char *members)
{
	char *text = tp_format("{%s}", members);
	json_error_t error;

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';

	json_t *object = json_loads(text, 0, &error);

	free(text);
	if (!object)
		fail_msg("column %d: %s", error.column, error.text);
	return object;
}

static void remove_nulls(json_t *object)
{
	const char *key;
	json_t *value;
	void *next;

	json_object_foreach_safe (object, next, key, value) {
		if (json_is_null(value))
			json_object_del(object, key);
	}
}

static struct tp_config *load_config(const char *member, const char *changes)
{
	json_t *document = parse_members(network), *changed = parse_members(changes);
	struct tp_problems problems = {0};

	if (member)
		json_object_update_new(document, parse_members(cluster));
	json_object_update_recursive(document, changed);
	remove_nulls(json_object_get(document, "zones"));
	remove_nulls(json_object_get(document, "interfaces"));

	struct tp_config *config = member ? tp_config_for_member(document, member, &problems)
					  : tp_config_from_json(document, &problems);

	tp_problems_log(&problems, "the test's configuration");
	tp_problems_clear(&problems);
	json_decref(changed);
	json_decref(document);
	assert_non_null(config);
	return config;
}

static struct tp_core_plan plan_for(struct setup setup)
{
	struct tp_core_plan plan = {.express_count = RTE_MAX(setup.express_cores, 1U),
				    .slow_count = RTE_MAX(setup.slow_cores, 1U)};

	plan.count = plan.express_count + plan.slow_count - setup.shared_cores;
	for (unsigned i = 0; i < plan.count; i++)
		plan.cores[i] = (struct tp_core_roles){i, i < plan.express_count,
						       i >= plan.count - plan.slow_count, 0};
	return plan;
}

static unsigned transmit(void *context, unsigned port, unsigned queue, struct rte_mbuf **mbufs,
			 unsigned count)
{
	struct firewall *firewall = context;

	if (firewall->refuses_to_transmit)
		return 0;
	if (firewall->ports.count > 0)
		return tp_worker_transmit(firewall->pipeline, &firewall->ports, port, queue, mbufs,
					  count);
	if (firewall->pipeline->stance != TP_STANCE_MASTER)
		tp_gate_sign(firewall->pipeline, port, mbufs, count);
	for (unsigned i = 0; i < count; i++)
		firewall_capture(firewall, port, mbufs[i]);
	return count;
}

static bool report(void *context, UNUSED unsigned core, const struct tp_event *event)
{
	struct firewall *firewall = context;

	firewall->events = tp_grow(firewall->events, &firewall->event_capacity,
				   firewall->event_count + 1, sizeof(*event));
	firewall->events[firewall->event_count++] = *event;
	return true;
}

static void start_ports(struct firewall *firewall)
{
	struct tp_pools pools = {{firewall->buffers, firewall->buffers}};
	struct tp_error error;

	if (!tp_ports_find(&firewall->ports, firewall->config, &error) ||
	    !tp_ports_start(&firewall->ports, firewall->config, &firewall->plan, &pools, &error))
		fail_msg("%s", error.text);
}

/* The one place that creates a pipeline. */
static void assemble(struct firewall *firewall, struct setup setup)
{
	const struct tp_config *config = firewall->config;
	struct tp_error error;

	firewall->plan = plan_for(setup);
	firewall->counters = tp_allocate_lines(firewall->plan.count * sizeof(*firewall->counters));
	firewall->buffers = tp_buffers_create(
		setup.has_all_buffers ? tp_pipeline_buffer_count(&firewall->plan) : FEW_BUFFERS,
		setup.mtu);
	assert_non_null(firewall->buffers);
	for (size_t port = 0; port < config->port_count; port++)
		firewall->ports.macs[port] = config->ports[port].mac;
	if (setup.has_ports)
		start_ports(firewall);

	struct tp_pipeline_needs needs = {
		.config = config,
		.plan = &firewall->plan,
		.counters = firewall->counters,
		.buffers = firewall->buffers,
		.port_macs = firewall->ports.macs,
		.outlets = {firewall, transmit, report},
		.seed = 1,
		.folder = ".",
	};

	firewall->pipeline = tp_pipeline_create(&needs, &error);
	if (!firewall->pipeline)
		fail_msg("%s", error.text);
}

struct firewall *firewall_start_with(struct setup setup, const char *changes, ...)
{
	struct firewall *firewall = tp_allocate(1, sizeof(*firewall));
	va_list arguments;

	va_start(arguments, changes);

	char *members = tp_format_list(changes, arguments);

	va_end(arguments);
	firewall->member = setup.member;
	firewall->has_own_links = setup.has_own_links;
	firewall->config = load_config(setup.member, members);
	free(members);
	assemble(firewall, setup);
	firewall->now_ms = START_MS;
	firewall->next = running;
	running = firewall;
	firewall_settle(firewall);
	return firewall;
}

static void stop(struct firewall *firewall)
{
	/* Long enough for held packets and fragments to meet their fate. */
	firewall_wait(firewall, TP_REASSEMBLY_TIMEOUT_MS + TP_NEIGHBOR_PATIENCE_MS);
	tp_pipeline_end_sessions(firewall->pipeline);
	tp_ports_stop(&firewall->ports);

	struct totals totals = totals_of(firewall);
	unsigned buffers_out = rte_mempool_in_use_count(firewall->buffers);

	tp_pipeline_destroy(firewall->pipeline);
	rte_mempool_free(firewall->buffers);
	tp_config_free(firewall->config);
	tp_config_free(firewall->committed);
	free(firewall->counters);
	free(firewall->frames);
	free(firewall->events);
	free(firewall);

	assert_int_equal(buffers_out, 0);
	assert_int_equal(totals.opened, totals.ended);
	/* A packet that its port or tunnel refuses has already been counted as forwarded. Selectors
	 * refuse packets on their way in too. */
	assert_in_range(totals.express + totals.slow + totals.host + totals.dropped -
				totals.drops[TP_DROP_TRANSMIT_FULL] -
				totals.drops[TP_DROP_PORT_DISABLED] -
				totals.drops[TP_DROP_BANDWIDTH] - totals.drops[TP_DROP_TUNNEL_DOWN],
			totals.received, totals.received + totals.drops[TP_DROP_TUNNEL_SELECTOR]);
}

int stop_firewalls(UNUSED void **state)
{
	while (running) {
		struct firewall *firewall = running;

		running = firewall->next;
		stop(firewall);
	}
	return 0;
}

static void settle(void *firewall)
{
	firewall_settle(firewall);
}

struct tp_patience firewall_patience(struct firewall *firewall)
{
	return (struct tp_patience){settle, firewall};
}

uint64_t firewall_commit_with(struct firewall *firewall, struct tp_patience patience,
			      const char *changes)
{
	struct tp_config *config = load_config(firewall->member, changes);
	struct tp_error error;
	struct tp_snapshot *snapshot =
		tp_commit_prepare(firewall->pipeline, config, patience, &error);

	assert_non_null(snapshot);

	uint64_t ended = tp_commit_activate(firewall->pipeline, snapshot, patience);

	tp_config_free(firewall->committed);
	firewall->committed = config;
	return ended;
}

uint64_t firewall_commit(struct firewall *firewall, const char *changes)
{
	return firewall_commit_with(firewall, firewall_patience(firewall), changes);
}

enum link link_of(const char *address)
{
	static const struct {
		const char *start;
		enum link link;
	} starts[] = {
		{"10.0.2.", DMZ}, {"10.2.", DMZ},         {"2001:db8:2", DMZ},
		{"10.", INSIDE},  {"2001:db8:1", INSIDE},
	};

	for (size_t i = 0; i < TP_COUNT(starts); i++)
		if (strncmp(address, starts[i].start, strlen(starts[i].start)) == 0)
			return starts[i].link;
	return OUTSIDE;
}

unsigned port_of(enum link link)
{
	return link == OUTSIDE ? WAN : LAN;
}

static void append(struct rte_mbuf *mbuf, const void *bytes, unsigned size)
{
	assert_in_range(size, 0, rte_pktmbuf_tailroom(mbuf));
	memcpy(rte_pktmbuf_mtod_offset(mbuf, void *, mbuf->data_len), bytes, size);
	rte_pktmbuf_append(mbuf, size);
}

struct rte_mbuf *firewall_frame(struct firewall *firewall, enum link link,
				const struct datagram *datagram)
{
	const uint8_t router[] = {2, 0, 0, 0, link + 1, 0xfe}, tag[] = {0x81, 0, 0, DMZ_VLAN};
	const uint16_t ethertype = htons(datagram->ethertype);
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(firewall->buffers);

	if (!mbuf)
		abort(); /* The test needs has_all_buffers. */
	append(mbuf, &firewall->ports.macs[port_of(link)], sizeof(struct tp_mac));
	append(mbuf, router, sizeof(router));
	if (link == DMZ)
		append(mbuf, tag, sizeof(tag));
	append(mbuf, &ethertype, sizeof(ethertype));
	append(mbuf, datagram->bytes, datagram->size);
	return mbuf;
}

static void assert_left_by_a_link(const struct firewall *firewall, const struct frame *frame)
{
	assert_memory_equal(frame->source,
			    firewall->pipeline->stance == TP_STANCE_MASTER
				    ? &firewall->ports.macs[frame->port]
				    : &firewall->pipeline->cluster->own_macs[frame->port],
			    sizeof(struct tp_mac));
	if (frame->tag != 0)
		assert_true(frame->port == LAN && frame->tag == DMZ_VLAN);
}

void firewall_capture(struct firewall *firewall, unsigned port, struct rte_mbuf *mbuf)
{
	firewall->frames = tp_grow(firewall->frames, &firewall->frame_capacity,
				   firewall->frame_count + 1, sizeof(*firewall->frames));

	struct frame *frame = &firewall->frames[firewall->frame_count++];
	const uint8_t *bytes = rte_pktmbuf_mtod(mbuf, uint8_t *);
	bool is_tagged = bytes[12] == 0x81;
	unsigned header = is_tagged ? 18 : 14;

	assert_int_equal(mbuf->nb_segs, 1);
	frame->port = port;
	frame->tag = is_tagged ? bytes[14] << 8 | bytes[15] : 0;
	memcpy(frame->source, bytes + 6, sizeof(frame->source));
	if (!firewall->has_own_links)
		assert_left_by_a_link(firewall, frame);
	frame->link = port == WAN ? OUTSIDE : is_tagged ? DMZ : INSIDE;
	memcpy(frame->destination, bytes, sizeof(frame->destination));
	frame->datagram.ethertype = bytes[header - 2] << 8 | bytes[header - 1];
	frame->datagram.size = mbuf->pkt_len - header;
	memcpy(frame->datagram.bytes, bytes + header, frame->datagram.size);
	rte_pktmbuf_free(mbuf);
}

void firewall_forget(struct firewall *firewall)
{
	firewall->frame_count = firewall->event_count = 0;
}

void firewall_receive(struct firewall *firewall, unsigned core, const struct datagram *datagram)
{
	enum link link = link_of(source_of(datagram).address);
	struct rte_mbuf *mbuf = firewall_frame(firewall, link, datagram);

	tp_express_receive(firewall->pipeline->express[core], port_of(link), &mbuf, 1);
}

void firewall_receive_packet(struct firewall *firewall, unsigned core, struct packet packet)
{
	struct datagram datagram = build(packet);

	firewall_receive(firewall, core, &datagram);
}

void firewall_settle(struct firewall *firewall)
{
	tp_pipeline_settle(firewall->pipeline, firewall->now_ms);
}

void firewall_wait(struct firewall *firewall, uint64_t ms)
{
	uint64_t until_ms = firewall->now_ms + ms, step_ms = RTE_MAX(ms / WAIT_STEPS, 100U);

	while (firewall->now_ms < until_ms) {
		firewall->now_ms = RTE_MIN(firewall->now_ms + step_ms, until_ms);
		firewall_settle(firewall);
	}
}

enum tp_drop send_frame(struct firewall *firewall, unsigned port, struct rte_mbuf *mbuf)
{
	struct totals before = totals_of(firewall);

	firewall_forget(firewall);
	tp_express_receive(firewall->pipeline->express[0], port, &mbuf, 1);
	firewall_settle(firewall);

	struct totals after = totals_of(firewall);

	for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++)
		if (after.drops[reason] != before.drops[reason])
			return reason;
	return TP_PASS;
}

enum tp_drop send_on(struct firewall *firewall, enum link link, const struct datagram *datagram)
{
	return send_frame(firewall, port_of(link), firewall_frame(firewall, link, datagram));
}

enum tp_drop send_datagram(struct firewall *firewall, const struct datagram *datagram)
{
	return send_on(firewall, link_of(source_of(datagram).address), datagram);
}

enum tp_drop send_packet(struct firewall *firewall, struct packet packet)
{
	struct datagram datagram = build(packet);

	return send_datagram(firewall, &datagram);
}

const struct datagram *only_output(const struct firewall *firewall)
{
	assert_int_equal(firewall->frame_count, 1);
	return &firewall->frames[0].datagram;
}

bool has_sent_only(const struct firewall *firewall, struct packet packet)
{
	if (firewall->frame_count != 1) {
		print_error("%zu frames came out\n", firewall->frame_count);
		return false;
	}

	const struct datagram expected = build(packet), *seen = only_output(firewall);
	struct end from = source_of(seen), to = destination_of(seen);

	if (firewall->frames[0].link == link_of(packet.to.address) && seen->size == expected.size &&
	    memcmp(seen->bytes, expected.bytes, seen->size) == 0)
		return true;
	print_error("%u other bytes came out on link %d, from %s port %u to %s port %u\n",
		    seen->size, firewall->frames[0].link, from.address, from.port, to.address,
		    to.port);
	return false;
}

bool passes_as(struct firewall *firewall, struct packet packet, struct end from, struct end to)
{
	enum tp_drop fate = send_packet(firewall, packet);

	if (fate != TP_PASS)
		print_error("dropped as %s\n", fate_name(fate));
	return fate == TP_PASS &&
	       has_sent_only(firewall, one_hop_on(readdressed(packet, from, to)));
}

bool passes(struct firewall *firewall, struct packet packet)
{
	return passes_as(firewall, packet, packet.from, packet.to);
}

struct totals totals_of(const struct firewall *firewall)
{
	struct totals totals = {0};

	for (unsigned i = 0; i < firewall->plan.count; i++) {
		const struct tp_core_counters *core = &firewall->counters[i];

		totals.received += core->received;
		totals.express += core->express;
		totals.slow += core->slow;
		totals.host += core->host;
		totals.opened += core->sessions_opened;
		totals.ended += core->sessions_ended;
		totals.errors_sent += core->icmp_errors_sent;
		totals.errors_suppressed += core->icmp_errors_suppressed;
		for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++) {
			totals.drops[reason] += core->drops[reason];
			totals.dropped += core->drops[reason];
		}
	}
	return totals;
}

uint64_t session_count(const struct firewall *firewall)
{
	struct totals totals = totals_of(firewall);

	return totals.opened - totals.ended;
}

const char *fate_name(enum tp_drop fate)
{
	return fate == TP_PASS ? "passed" : tp_drop_name(fate);
}

uint32_t random_below(uint64_t *seed, uint32_t limit)
{
	*seed = *seed * UINT64_C(6364136223846793005) + 1;
	return (uint32_t)((*seed >> 32) * limit >> 32);
}
