#include "pipeline/host.h"

#include "pipeline/emit.h"
#include "pipeline/steps.h"
#include "proto/build.h"
#include "proto/discovery.h"

static void send_discovery(struct tp_slow *core, unsigned express_core,
			   const struct tp_interface *interface, const struct tp_discovery *message,
			   struct tp_mac destination)
{
	struct tp_packet out;

	if (!tp_emit_begin(core, express_core, &out))
		return;
	tp_discovery_build(&out, message, &destination);
	tp_emit_send(core, &out, interface, tp_mac_word(destination));
}

void tp_host_probe(struct tp_slow *core, const struct tp_neighbor_probe *probe)
{
	const struct tp_interface *interface = &core->role.snapshot->interfaces[probe->interface];
	struct tp_discovery question = {
		.is_question = true, .mac = interface->mac, .other = probe->address};

	if (!interface->config)
		return; /* A commit has just removed it. */
	/* An interface without an address of the family asks as a host that has none yet. */
	if (!tp_interface_address_for(interface, probe->address, &question.sender))
		question.sender = probe->address.family == TP_IPV6
					  ? interface->link_local
					  : (struct tp_address){0, TP_IPV4};
	send_discovery(core, 0, interface, &question, (struct tp_mac){0});
}

void tp_host_want(struct tp_slow *core, tp_hop_id hop)
{
	struct tp_neighbor_probe probe;

	if (tp_neighbors_want(core->role.pipeline->neighbors, hop, core->role.now_ms, &probe))
		tp_host_probe(core, &probe);
}

static bool answers_for(const struct tp_snapshot *snapshot, const struct tp_interface *interface,
			struct tp_address address)
{
	return tp_interface_has_address(interface, address) ||
	       tp_range_set_contains(
		       &snapshot->proxied[interface->config - snapshot->config->interfaces]
				.of[address.family],
		       address.value);
}

TP_RARE void tp_host_discovery(struct tp_slow *core, const struct tp_packet *packet)
{
	const struct tp_interface *interface = packet->ingress;
	struct tp_discovery message;
	enum tp_drop verdict = tp_discovery_read(packet, &message);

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
	if (message.is_question && !tp_address_equal(message.sender, message.other) &&
	    answers_for(core->role.snapshot, interface, message.other)) {
		struct tp_discovery answer = {
			.sender = message.other, .mac = interface->mac, .other = message.sender};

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
