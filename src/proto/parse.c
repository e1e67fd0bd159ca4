#include "proto/parse.h"

#include "proto/icmp.h"

#include <netinet/ip.h>
#include <netinet/ip6.h>

enum {
	QUOTED_TRANSPORT_BYTES = 8, /* What RFC 792 promises of the packet in an error. */
};

/* Where an IP header, with its options or extension headers, leads. */
struct payload {
	unsigned offset;
	uint8_t protocol;
	bool is_fragment, is_later_fragment;
	unsigned fragment_link;
	struct tp_extensions extensions;
};

static enum tp_drop check_ipv4_options(const uint8_t *option, const uint8_t *end)
{
	while (option < end && *option != IPOPT_EOL) {
		if (*option == IPOPT_NOP) {
			option++;
			continue;
		}
		if (end - option < 2 || option[1] < 2 || option[1] > end - option)
			return TP_DROP_MALFORMED;
		if (*option == IPOPT_LSRR || *option == IPOPT_SSRR)
			return TP_DROP_SOURCE_ROUTE;
		option += option[1];
	}
	return TP_PASS;
}

static enum tp_drop find_ipv4_payload(const uint8_t *bytes, uint32_t size, struct payload *out)
{
	const struct rte_ipv4_hdr *ip = (const void *)bytes;

	if (size < TP_IPV4_HEADER || bytes[0] >> 4 != 4)
		return TP_DROP_MALFORMED;

	unsigned fragment = rte_be_to_cpu_16(ip->fragment_offset);

	*out = (struct payload){
		.offset = rte_ipv4_hdr_len(ip),
		.protocol = ip->next_proto_id,
		.is_fragment = fragment & (IP_MF | IP_OFFMASK),
		.is_later_fragment = fragment & IP_OFFMASK,
	};
	if (out->offset < TP_IPV4_HEADER || out->offset > size)
		return TP_DROP_MALFORMED;
	return check_ipv4_options(bytes + TP_IPV4_HEADER, bytes + out->offset);
}

static bool is_extension_header(uint8_t protocol)
{
	return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING ||
	       protocol == IPPROTO_FRAGMENT || protocol == IPPROTO_DSTOPTS;
}

/* Stops after the fragment header of a real fragment. An atomic one is passed over (RFC 6946). */
static enum tp_drop find_ipv6_payload(const uint8_t *bytes, uint32_t size, struct payload *out)
{
	unsigned link = offsetof(struct rte_ipv6_hdr, proto);

	if (size < TP_IPV6_HEADER || bytes[0] >> 4 != 6)
		return TP_DROP_MALFORMED;
	*out = (struct payload){.offset = TP_IPV6_HEADER, .protocol = bytes[link]};
	while (is_extension_header(out->protocol) && !out->is_fragment) {
		const uint8_t *header = bytes + out->offset;
		const struct ip6_rthdr *routing = (const void *)header;
		unsigned seen = out->extensions.count++;

		if (seen == TP_MAX_EXTENSION_HEADERS)
			return TP_DROP_HEADER_CHAIN;
		if (out->offset + 8 > size || (out->protocol == IPPROTO_HOPOPTS && seen > 0))
			return TP_DROP_MALFORMED;
		if (out->protocol == IPPROTO_ROUTING && routing->ip6r_segleft > 0)
			return TP_DROP_SOURCE_ROUTE;
		if (out->protocol == IPPROTO_ROUTING && routing->ip6r_type == IPV6_RTHDR_TYPE_0)
			out->extensions.has_routing_type_0 = true;
		if (out->protocol == IPPROTO_FRAGMENT) {
			uint16_t place = tp_get16(header + offsetof(struct ip6_frag, ip6f_offlg));

			out->is_fragment = place & (IP6F_OFF_MASK | IP6F_MORE_FRAG);
			out->is_later_fragment = place & IP6F_OFF_MASK;
			out->fragment_link = link;
		}
		link = out->offset;
		out->offset += out->protocol == IPPROTO_FRAGMENT ? 8 : (header[1] + 1) * 8;
		out->protocol = header[0];
	}
	return out->offset <= size ? TP_PASS : TP_DROP_MALFORMED;
}

/* Takes addresses from an IP header, and leaves the ports zero. */
static void read_addresses(struct tp_tuple *tuple, enum tp_family family, const uint8_t *network,
			   uint8_t protocol, uint16_t scope)
{
	const uint8_t *addresses = network + tp_source_offset(family);

	if (family == TP_IPV4) {
		tp_key_set(&tuple->key, tp_get64(addresses), 0, scope, protocol, 0);
	} else {
		tp_key_set(&tuple->key, 0, 0, scope, protocol, TP_KEY_IPV6);
		tuple->ipv6 = tp_ipv6_pair_of(network);
	}
}

/* Needs eight bytes of TCP, UDP or ICMP. */
static void read_ports(union tp_key *key, const uint8_t *transport)
{
	if (tp_has_ports(key->protocol)) {
		key->ends.source_port = tp_get16(transport);
		key->ends.destination_port = tp_get16(transport + 2);
	} else if (tp_key_is_icmp(key)) {
		const struct tp_icmp_header *icmp = (const void *)transport;
		const struct tp_icmp_type *type = &tp_icmp_types[tp_key_family(key)][icmp->type];

		if (type->role == TP_ICMP_IS_REPLY) {
			key->kind |= TP_KEY_ICMP_REPLY;
			key->ends.source_port = rte_cpu_to_be_16(type->query);
			key->ends.destination_port = icmp->identifier;
		} else {
			key->ends.source_port =
				type->role == TP_ICMP_IS_QUERY ? icmp->identifier : 0;
			key->ends.destination_port = rte_cpu_to_be_16(icmp->type);
		}
	}
}

static enum tp_drop find_payload(enum tp_family family, const uint8_t *bytes, uint32_t size,
				 struct payload *out)
{
	return family == TP_IPV4 ? find_ipv4_payload(bytes, size, out)
				 : find_ipv6_payload(bytes, size, out);
}

bool tp_parse_excerpt(enum tp_family family, const uint8_t *bytes, uint32_t size,
		      struct tp_tuple *tuple)
{
	struct payload payload = {0};
	enum tp_drop verdict = find_payload(family, bytes, size, &payload);

	if (size < tp_ip_header_size(family))
		return false;
	read_addresses(tuple, family, bytes, payload.protocol, 0);
	if (verdict == TP_PASS && !payload.is_later_fragment &&
	    payload.offset + QUOTED_TRANSPORT_BYTES <= size)
		read_ports(&tuple->key, bytes + payload.offset);
	return true;
}

bool tp_parse_frame_excerpt(const uint8_t *frame, uint32_t size, struct tp_tuple *tuple)
{
	unsigned link_size = tp_frame_link_size(frame, size);

	for (enum tp_family family = 0; family < TP_FAMILIES && size > link_size; family++)
		if (tp_get16(frame + link_size - sizeof(rte_be16_t)) == tp_ethertype(family))
			return tp_parse_excerpt(family, frame + link_size, size - link_size, tuple);
	return false;
}

struct tp_extensions tp_parse_extensions(const struct tp_packet *packet)
{
	struct payload payload = {0};

	find_ipv6_payload(packet->network, packet->transport, &payload);
	return payload.extensions;
}

static enum tp_drop parse_quote(struct tp_packet *packet, uint32_t contiguous)
{
	enum tp_family family = tp_packet_family(packet);
	unsigned start = packet->transport + TP_ICMP_HEADER, size = contiguous - start;
	const uint8_t *quote = packet->network + start;
	struct payload payload;
	enum tp_drop verdict = find_payload(family, quote, size, &payload);

	if (verdict != TP_PASS || payload.offset + QUOTED_TRANSPORT_BYTES > size)
		return TP_DROP_MALFORMED;

	/* An error goes to whoever sent the packet that it is about. */
	struct tp_address sender = tp_address_read(family, quote + tp_source_offset(family));

	if (payload.is_later_fragment || !tp_address_equal(sender, tp_packet_destination(packet)))
		return TP_DROP_ICMP_UNRELATED;
	read_addresses(&packet->tuple, family, quote, payload.protocol, packet->tuple.key.scope);
	read_ports(&packet->tuple.key, quote + payload.offset);
	tp_tuple_reverse(&packet->tuple);
	packet->quoted_transport = (uint16_t)(start + payload.offset);
	packet->traits |= TP_TRAIT_ICMP_ERROR;
	return TP_PASS;
}

static enum tp_drop parse_payload(struct tp_packet *packet, enum tp_family family,
				  const struct payload *payload, uint32_t contiguous,
				  uint16_t scope)
{
	const uint8_t *transport = packet->network + payload->offset;

	read_addresses(&packet->tuple, family, packet->network, payload->protocol, scope);
	packet->transport = (uint16_t)payload->offset;
	if (payload->offset > tp_ip_header_size(family))
		packet->traits |= TP_TRAIT_OPTIONS;
	if (payload->is_fragment) {
		packet->traits |= TP_TRAIT_FRAGMENT;
		packet->fragment_link = (uint16_t)payload->fragment_link;
		return TP_PASS;
	}
	if (tp_has_ports(payload->protocol)) {
		enum tp_drop verdict =
			tp_parse_ported(packet, payload->protocol, payload->offset, contiguous);

		if (verdict != TP_PASS)
			return verdict;
	} else if (payload->protocol == tp_icmp_protocol(family)) {
		if (payload->offset + TP_ICMP_HEADER > contiguous)
			return TP_DROP_MALFORMED;
		if (tp_icmp_types[family][*transport].role == TP_ICMP_IS_ERROR)
			return parse_quote(packet, contiguous);
		if (tp_icmp_types[family][*transport].role == TP_ICMP_IS_UNWANTED)
			return TP_DROP_ICMP_UNRELATED;
		if (tp_icmp_types[family][*transport].role == TP_ICMP_IS_DISCOVERY)
			packet->traits |= TP_TRAIT_ND;
	} else if (tp_checksums_like_udp(payload->protocol) &&
		   payload->offset + TP_UDP_HEADER > contiguous) {
		return TP_DROP_MALFORMED;
	}
	read_ports(&packet->tuple.key, transport);
	return TP_PASS;
}

enum tp_drop tp_parse(struct tp_packet *packet, enum tp_family family, struct tp_extent extent,
		      uint16_t scope, bool ignore_checksums)
{
	if (extent.contiguous < tp_ip_header_size(family))
		return TP_DROP_MALFORMED;
	packet->length = tp_header_length(packet->network, family);
	if (packet->length > extent.total)
		return TP_DROP_MALFORMED;

	uint32_t contiguous = RTE_MIN(extent.contiguous, packet->length);
	struct payload payload;
	enum tp_drop verdict = find_payload(family, packet->network, contiguous, &payload);

	if (verdict != TP_PASS)
		return verdict;
	if (family == TP_IPV4 && !ignore_checksums &&
	    tp_sum_chain(packet->mbuf, tp_packet_link_size(packet), payload.offset) != UINT16_MAX)
		return TP_DROP_BAD_CHECKSUM;
	return parse_payload(packet, family, &payload, contiguous, scope);
}
