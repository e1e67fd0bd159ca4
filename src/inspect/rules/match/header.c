/* Whether a flow is one that a rule's header speaks of. */
#include "inspect/rules/match/header.h"

#include "inspect/rules/tests.h"

#include <netinet/in.h>

struct end {
	const struct tp_address *address;
	uint16_t port;
	bool has_any_port;
};

static bool has_end(const struct tp_address_set *addresses, const struct tp_range_set *ports,
		    struct end end)
{
	return (!ports || end.has_any_port || tp_range_set_contains(ports, end.port)) &&
	       (!addresses ||
		tp_range_set_contains(&addresses->of[end.address->family], end.address->value));
}

static bool has_ends(const struct tp_rule_tests *tests, struct end source, struct end destination)
{
	return has_end(tests->destinations, tests->destination_ports, destination) &&
	       has_end(tests->sources, tests->source_ports, source);
}

static bool fits_ends(const struct tp_rule_tests *tests, struct end sender, struct end receiver)
{
	return has_ends(tests, sender, receiver) ||
	       (tests->is_bidirectional && has_ends(tests, receiver, sender));
}

static bool fits_transport(const struct tp_rule *rule, uint8_t transport)
{
	bool has_ports =
		transport == IPPROTO_TCP || transport == IPPROTO_UDP || transport == IPPROTO_SCTP;

	if (!has_ports && (rule->tests->source_ports || rule->tests->destination_ports))
		return false;
	return rule->transport == TP_ANY_TRANSPORT ||
	       rule->transport == (transport == IPPROTO_ICMPV6 ? IPPROTO_ICMP : transport);
}

bool tp_rule_fits_flow(const struct tp_rule *rule, const struct tp_flow_facts *flow,
		       enum tp_direction direction)
{
	const struct tp_rule_tests *tests = rule->tests;
	bool is_sctp = flow->transport == IPPROTO_SCTP;
	struct end ends[TP_DIRECTIONS] = {
		[TP_TO_SERVER] = {&flow->ends.source, flow->ends.source_port, is_sctp},
		[TP_TO_CLIENT] = {&flow->ends.destination, flow->ends.destination_port, is_sctp},
	};
	struct end sender = ends[direction], receiver = ends[!direction];

	if (!(rule->directions >> direction & 1) || !fits_transport(rule, flow->transport) ||
	    !(tests->families >> sender.address->family & 1))
		return false;
	return fits_ends(tests, sender, receiver);
}

bool tp_rule_fits_sctp_packet(const struct tp_rule *rule, const struct tp_subject *subject)
{
	const struct tp_endpoints *ends = &subject->flow->ends;
	const struct tp_address *hosts[TP_DIRECTIONS] = {&ends->source, &ends->destination};
	const struct tp_packet_facts *packet = subject->packet;

	if (!packet || packet->payload_size < 2 * sizeof(uint16_t))
		return !rule->tests->source_ports && !rule->tests->destination_ports;

	const uint8_t *ports = packet->transport;

	return fits_ends(rule->tests,
			 (struct end){hosts[subject->direction], ports[0] << 8 | ports[1], false},
			 (struct end){hosts[!subject->direction], ports[2] << 8 | ports[3], false});
}
