#include "pipeline/host/flows.h"

#include "base/atomic.h"
#include "pipeline/host/services.h"
#include "proto/icmp.h"

/* A DHCP server answers a relay at the relay's address on the client's link (RFC 2131, 4.1). */
static uint64_t hash_of(const struct tp_host_flows *flows, struct tp_tuple reply)
{
	struct tp_ends *ends = &reply.key.ends;

	if (reply.key.protocol == IPPROTO_UDP && ends->source_port == ends->destination_port &&
	    ends->source_port == RTE_BE16(TP_DHCP_SERVER_PORT))
		ends->destination = 0;
	return tp_tuple_hash(&flows->secret, &reply);
}

static size_t first_way(uint64_t hash)
{
	return (size_t)tp_hash_pick(hash, TP_HOST_FLOWS / TP_HOST_FLOW_WAYS) * TP_HOST_FLOW_WAYS;
}

/* Otherwise a client would stay in once the host had answered it, whatever a commit then said. */
static bool is_opened_by_host(const struct tp_tuple *reply)
{
	const union tp_key *key = &reply->key;

	if (tp_key_is_icmp(key))
		return key->kind & TP_KEY_ICMP_REPLY &&
		       rte_be_to_cpu_16(key->ends.source_port) ==
			       tp_icmp_echo_request(tp_key_family(key));
	return tp_has_ports(key->protocol) &&
	       (tp_host_services_of_tuple(reply) == 0 ||
		(tp_host_services_of_tuple(reply) & (TP_HOST_DHCP | TP_HOST_DHCPV6 | TP_HOST_NTP) &&
		 key->ends.source_port == key->ends.destination_port));
}

static struct tp_host_flow *place_for(struct tp_host_flows *flows, uint64_t hash)
{
	struct tp_host_flow *ways = &flows->each[first_way(hash)], *oldest = ways;

	for (struct tp_host_flow *way = ways; way < ways + TP_HOST_FLOW_WAYS; way++) {
		if (way->hash == hash)
			return way;
		if (way->until_ms < oldest->until_ms)
			oldest = way;
	}
	return oldest;
}

void tp_host_flows_note(struct tp_host_flows *flows, const struct tp_tuple *sent, uint64_t now_ms)
{
	struct tp_tuple reply = *sent;

	tp_tuple_reverse(&reply);
	if (!is_opened_by_host(&reply))
		return;

	uint64_t hash = hash_of(flows, reply);
	struct tp_host_flow *flow = place_for(flows, hash);

	if (flow->hash != hash && flow->until_ms > now_ms)
		tp_store(flows->displaced, flows->displaced + 1);
	tp_store(flow->hash, hash);
	tp_publish(flow->until_ms,
		   now_ms + (reply.key.protocol == IPPROTO_TCP ? TP_HOST_TCP_MS
							       : TP_HOST_DATAGRAM_MS));
}

bool tp_host_flows_expect(const struct tp_host_flows *flows, const struct tp_tuple *reply,
			  uint64_t now_ms)
{
	uint64_t hash = hash_of(flows, *reply);
	const struct tp_host_flow *ways = &flows->each[first_way(hash)];

	for (unsigned i = 0; i < TP_HOST_FLOW_WAYS; i++)
		if (tp_observe(ways[i].until_ms) > now_ms && tp_load(ways[i].hash) == hash)
			return true;
	return false;
}

unsigned tp_host_flows_count(const struct tp_host_flows *flows, uint64_t now_ms)
{
	unsigned count = 0;

	for (unsigned i = 0; i < TP_HOST_FLOWS; i++)
		count += tp_load(flows->each[i].until_ms) > now_ms;
	return count;
}
