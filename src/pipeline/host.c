#include "pipeline/host.h"

#include "pipeline/cluster/presence.h"
#include "pipeline/emit.h"
#include "pipeline/host/inbound.h"
#include "pipeline/steps.h"
#include "proto/build.h"
#include "proto/discovery.h"

static void send_discovery(struct tp_slow *core, unsigned express_core,
			   const struct tp_interface *interface, const struct tp_discovery *message,
			   struct tp_mac destination)
{
	struct tp_packet out;

	if (tp_is_tunnel(interface) ||
	    (tp_is_internal(interface) && tp_is_standby(core->role.pipeline)) ||
	    !tp_emit_begin_vital(core, express_core, &out))
		return;
	tp_discovery_build(&out, message, &destination);
	tp_emit_send(core, &out, interface, tp_mac_word(destination));
}

/* Only the master speaks with the shared addresses. */
static bool is_master(const struct tp_slow *core)
{
	return tp_load(core->role.pipeline->stance) == TP_STANCE_MASTER;
}

static struct tp_mac mac_on(const struct tp_slow *core, const struct tp_interface *interface)
{
	return is_master(core) || tp_is_internal(interface)
		       ? interface->mac
		       : core->role.pipeline->cluster->own_macs[interface->port];
}

/* An interface without an address of the family asks as a host that has none yet. */
static struct tp_address asker_of(const struct tp_slow *core, const struct tp_interface *interface,
				  struct tp_address neighbor)
{
	struct tp_address address;

	if (is_master(core) ? tp_interface_address_for(interface, neighbor, &address)
			    : tp_interface_own_address_for(interface, neighbor, &address))
		return address;
	return neighbor.family == TP_IPV6 ? tp_link_local_of(mac_on(core, interface))
					  : (struct tp_address){0, TP_IPV4};
}

void tp_host_ask(struct tp_slow *core, const struct tp_interface *interface,
		 struct tp_address asker, struct tp_address neighbor)
{
	struct tp_discovery question = {.is_question = true,
					.sender = asker,
					.mac = mac_on(core, interface),
					.other = neighbor};

	send_discovery(core, 0, interface, &question, (struct tp_mac){0});
}

void tp_host_probe(struct tp_slow *core, const struct tp_neighbor_probe *probe)
{
	const struct tp_interface *interface = &core->role.snapshot->interfaces[probe->interface];

	if (interface->config) /* A commit may just have removed it. */
		tp_host_ask(core, interface, asker_of(core, interface, probe->address),
			    probe->address);
}

void tp_host_want(struct tp_slow *core, tp_hop_id hop)
{
	struct tp_neighbor_probe probe;

	if (tp_neighbors_want(core->role.pipeline->neighbors, hop, core->role.now_ms, &probe))
		tp_host_probe(core, &probe);
}

static bool answers_for(const struct tp_slow *core, const struct tp_interface *interface,
			struct tp_address address)
{
	const struct tp_snapshot *snapshot = core->role.snapshot;

	if (!is_master(core))
		return tp_interface_has_own_address(interface, address) ||
		       tp_address_equal(address, tp_link_local_of(mac_on(core, interface)));
	return tp_interface_has_address(interface, address) ||
	       tp_address_equal(address, interface->host_link_local) ||
	       tp_range_set_contains(
		       &snapshot->proxied[interface->config - snapshot->config->interfaces]
				.of[address.family],
		       address.value);
}

/* In ARP that is a question about oneself (RFC 5227), and in ND an answer to nobody. */
static void announce(struct tp_slow *core, const struct tp_interface *interface,
		     struct tp_address address)
{
	bool is_ipv4 = address.family == TP_IPV4;
	struct tp_discovery message = {.is_question = is_ipv4,
				       .sender = address,
				       .mac = mac_on(core, interface),
				       .other = {is_ipv4 ? address.value : 0, address.family}};

	if (answers_for(core, interface, address))
		send_discovery(core, 0, interface, &message, (struct tp_mac){0});
}

void tp_host_announce(struct tp_slow *core, const struct tp_interface *interface,
		      struct tp_address address)
{
	announce(core, interface, address);
	if (tp_address_equal(address, interface->link_local) &&
	    !tp_address_equal(address, interface->host_link_local))
		announce(core, interface, interface->host_link_local);
}

/* The kernel would answer any other question a second time. */
static bool is_news_for_kernel(const struct tp_packet *packet, const struct tp_discovery *message)
{
	return !message->is_question ||
	       (packet->traits & TP_TRAIT_ARP && tp_address_equal(message->sender, message->other));
}

TP_RARE void tp_host_discovery(struct tp_slow *core, const struct tp_packet *packet)
{
	const struct tp_interface *interface = packet->ingress;
	struct tp_discovery message;
	enum tp_drop verdict = tp_discovery_read(packet, &message);

	if (verdict == TP_DROP_HOST_DENIED && interface->has_tap && tp_host_offer(core, packet))
		return;
	if (verdict == TP_PASS && packet->traits & TP_TRAIT_ND &&
	    !tp_step_checksum_holds(&core->role, packet))
		verdict = TP_DROP_BAD_CHECKSUM;
	if (verdict != TP_PASS) {
		tp_emit_drop(core, packet->mbuf, verdict);
		return;
	}
	if (message.has_mac) {
		tp_neighbors_learn(core->role.pipeline->neighbors, interface->id, message.sender,
				   message.mac, message.overrides, core->role.now_ms);
		core->has_learned = true;
	}
	if (interface->has_tap && is_news_for_kernel(packet, &message))
		tp_host_overhear(core, packet);
	if (core->role.pipeline->cluster)
		tp_presence_hear(&core->role, interface, message.sender);
	if (message.is_question && !tp_address_equal(message.sender, message.other) &&
	    answers_for(core, interface, message.other)) {
		struct tp_discovery answer = {.sender = message.other,
					      .mac = mac_on(core, interface),
					      .other = message.sender};

		send_discovery(core, tp_ticket_of(packet->mbuf)->origin, interface, &answer,
			       message.has_mac ? message.mac : tp_packet_sender(packet));
	}
	core->role.counters->host++;
	tp_emit_return(core, packet->mbuf, TP_OUTCOME_FREE);
}

TP_RARE void tp_host_answer_ping(struct tp_slow *core, struct tp_packet *packet)
{
	uint64_t sender = tp_mac_word(tp_packet_sender(packet));
	unsigned weight = tp_ticket_weight(packet->mbuf);

	tp_turn_into_echo_reply(packet);
	if (tp_emit_send(core, packet, packet->ingress, sender))
		core->role.counters->host += weight;
}
