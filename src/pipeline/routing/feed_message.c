#include "pipeline/routing/feed_message.h"

#include "base/heap.h"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>
#include <string.h>

enum {
	FRR_RIPNG = 190,
	FRR_STATIC = 196,
	FRR_OPENFABRIC = 197,
};

struct source {
	const char *origin;
	uint8_t preference;
};

static const struct source other = {"other", 200};
static const struct source sources[UINT8_MAX + 1] = {
	[RTPROT_BOOT] = {"host", 6},    [RTPROT_STATIC] = {"host", 6},
	[FRR_STATIC] = {"host", 6},     [RTPROT_OSPF] = {"ospf", 10},
	[RTPROT_ISIS] = {"isis", 15},   [FRR_OPENFABRIC] = {"isis", 15},
	[RTPROT_EIGRP] = {"eigrp", 90}, [RTPROT_RIP] = {"rip", 100},
	[FRR_RIPNG] = {"rip", 100},     [RTPROT_BABEL] = {"babel", 120},
	[RTPROT_BGP] = {"bgp", 170},
};

static int by_ifindex(const void *left, const void *right)
{
	const struct tp_tap_place *a = left, *b = right;

	return (a->ifindex > b->ifindex) - (a->ifindex < b->ifindex);
}

struct tp_tap_places tp_tap_places_of(const struct tp_tap_place *places, size_t count)
{
	struct tp_tap_places taps = {tp_allocate(count + 1, sizeof(*places)), count};

	for (size_t i = 0; i < count; i++)
		taps.places[i] = places[i];
	qsort(taps.places, count, sizeof(*places), by_ifindex);
	return taps;
}

static bool read_address(const uint8_t *bytes, size_t size, struct tp_address *address)
{
	*address = (struct tp_address){.family = size == 4 ? TP_IPV4 : TP_IPV6};
	for (size_t i = 0; i < size; i++)
		address->value = address->value << 8 | bytes[i];
	return size == 4 || size == 16;
}

static void index_attributes(const void *start, size_t size, const struct nlattr **by_type)
{
	const char *end = (const char *)start + size;

	for (const struct nlattr *at = start; mnl_attr_ok(at, (int)(end - (const char *)at));
	     at = mnl_attr_next(at))
		if (mnl_attr_get_type(at) <= RTA_MAX)
			by_type[mnl_attr_get_type(at)] = at;
}

static uint32_t number_in(const struct nlattr *attribute)
{
	return attribute && mnl_attr_get_payload_len(attribute) == sizeof(uint32_t)
		       ? mnl_attr_get_u32(attribute)
		       : 0;
}

static bool read_gateway(const struct nlattr **attributes, struct tp_via_config *via)
{
	const struct nlattr *gateway = attributes[RTA_VIA] ?: attributes[RTA_GATEWAY];
	size_t skipped = attributes[RTA_VIA] ? sizeof(struct rtvia) : 0;

	via->has_gateway = gateway != NULL;
	return !gateway ||
	       (mnl_attr_get_payload_len(gateway) > skipped &&
		read_address((const uint8_t *)mnl_attr_get_payload(gateway) + skipped,
			     mnl_attr_get_payload_len(gateway) - skipped, &via->gateway));
}

static void add_via(struct tp_lesson *lesson, const struct tp_tap_places *taps, unsigned ifindex,
		    unsigned flags, const struct nlattr **attributes)
{
	const struct tp_tap_place *tap =
		bsearch(&(struct tp_tap_place){.ifindex = ifindex}, taps->places, taps->count,
			sizeof(*tap), by_ifindex);
	struct tp_via_config via = {0};

	if (!tap || flags & RTNH_F_DEAD || attributes[RTA_ENCAP] ||
	    lesson->via_count == TP_MAX_NEXT_HOPS || !read_gateway(attributes, &via))
		return;
	via.interface = tap->interface;
	lesson->via[lesson->via_count++] = via;
}

static void add_multipath(struct tp_lesson *lesson, const struct tp_tap_places *taps,
			  const struct nlattr *multipath)
{
	const struct rtnexthop *hop = mnl_attr_get_payload(multipath);
	int left = mnl_attr_get_payload_len(multipath);

	while (left >= (int)sizeof(*hop) && RTNH_OK(hop, left)) {
		const struct nlattr *attributes[RTA_MAX + 1] = {0};

		index_attributes(hop + 1, hop->rtnh_len - sizeof(*hop), attributes);
		add_via(lesson, taps, (unsigned)hop->rtnh_ifindex, hop->rtnh_flags, attributes);
		left -= RTNH_ALIGN(hop->rtnh_len);
		hop = (const void *)((const char *)hop + RTNH_ALIGN(hop->rtnh_len));
	}
}

/* What a neighbour tells the host's kernel must not steer the firewall. */
static bool is_learned_from(uint8_t protocol)
{
	return protocol != RTPROT_KERNEL && protocol != RTPROT_REDIRECT && protocol != RTPROT_RA &&
	       protocol != TP_OWN_PROTOCOL;
}

/* The kernel spells out the next hops of a route that has a nexthop object, too. */
static bool read_lesson(const struct rtmsg *header, const struct nlattr **attributes,
			const struct tp_tap_places *taps, struct tp_lesson *lesson)
{
	const struct source *source = &sources[header->rtm_protocol];

	if (!source->origin)
		source = &other;
	lesson->origin = source->origin;
	lesson->preference = source->preference;
	lesson->via_count = 0;
	if (header->rtm_type != RTN_UNICAST)
		return header->rtm_type == RTN_BLACKHOLE || header->rtm_type == RTN_UNREACHABLE ||
		       header->rtm_type == RTN_PROHIBIT;
	if (attributes[RTA_MULTIPATH])
		add_multipath(lesson, taps, attributes[RTA_MULTIPATH]);
	else
		add_via(lesson, taps, number_in(attributes[RTA_OIF]), header->rtm_flags,
			attributes);
	return lesson->via_count > 0;
}

static bool read_prefix(const struct rtmsg *header, const struct nlattr *destination,
			struct tp_prefix *prefix)
{
	enum tp_family family = header->rtm_family == AF_INET ? TP_IPV4 : TP_IPV6;

	*prefix = (struct tp_prefix){{.family = family}, header->rtm_dst_len};
	if (destination && !read_address(mnl_attr_get_payload(destination),
					 mnl_attr_get_payload_len(destination), &prefix->address))
		return false;
	return prefix->address.family == family && prefix->length <= tp_family_bits(family);
}

bool tp_kernel_route_read(const struct nlmsghdr *message, const struct tp_tap_places *taps,
			  struct tp_kernel_route *route)
{
	const struct rtmsg *header = mnl_nlmsg_get_payload(message);
	const struct nlattr *attributes[RTA_MAX + 1] = {0};
	size_t size = mnl_nlmsg_get_payload_len(message);

	if (size < sizeof(*header) ||
	    (header->rtm_family != AF_INET && header->rtm_family != AF_INET6) ||
	    header->rtm_table != RT_TABLE_MAIN || header->rtm_src_len != 0 ||
	    header->rtm_tos != 0 || header->rtm_flags & RTM_F_CLONED)
		return false;
	index_attributes(header + 1, size - sizeof(*header), attributes);
	if (!read_prefix(header, attributes[RTA_DST], &route->key.prefix))
		return false;
	route->key.metric = number_in(attributes[RTA_PRIORITY]);
	route->protocol = header->rtm_protocol;
	route->lesson.prefix = route->key.prefix;
	route->is_ignored = !is_learned_from(header->rtm_protocol) ||
			    !read_lesson(header, attributes, taps, &route->lesson);
	return true;
}

static uint8_t kernel_family(enum tp_family family)
{
	return family == TP_IPV4 ? AF_INET : AF_INET6;
}

static void put_address(struct nlmsghdr *message, uint16_t type, struct tp_address address)
{
	uint16_t family = kernel_family(address.family);
	uint8_t bytes[sizeof(family) + sizeof(address.value)];
	size_t size = type == RTA_VIA ? sizeof(family) : 0;

	memcpy(bytes, &family, sizeof(family));
	for (unsigned bits = tp_family_bits(address.family); bits > 0; bits -= 8)
		bytes[size++] = (uint8_t)(address.value >> (bits - 8));
	mnl_attr_put(message, type, size, bytes);
}

static struct nlmsghdr *begin_request(void *buffer, struct tp_kernel_key key, uint8_t type,
				      uint8_t scope)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(memset(buffer, 0, TP_ROUTE_MESSAGE_SIZE));
	struct rtmsg *header = mnl_nlmsg_put_extra_header(message, sizeof(*header));

	*header = (struct rtmsg){
		.rtm_family = kernel_family(key.prefix.address.family),
		.rtm_dst_len = key.prefix.length,
		.rtm_table = RT_TABLE_MAIN,
		.rtm_protocol = TP_OWN_PROTOCOL,
		.rtm_scope = scope,
		.rtm_type = type,
	};
	put_address(message, RTA_DST, key.prefix.address);
	mnl_attr_put_u32(message, RTA_PRIORITY, key.metric);
	return message;
}

/* Gateways are on-link, as a standby's tap may have no address in their subnet. */
static uint8_t put_gateway(struct nlmsghdr *message, enum tp_family family,
			   const struct tp_kernel_hop *hop)
{
	if (!hop->has_gateway)
		return 0;
	put_address(message, hop->gateway.family == family ? RTA_GATEWAY : RTA_VIA, hop->gateway);
	return RTNH_F_ONLINK;
}

static void put_multipath(struct nlmsghdr *message, enum tp_family family,
			  const struct tp_kernel_hop *hops, size_t count)
{
	struct nlattr *nest = mnl_attr_nest_start(message, RTA_MULTIPATH);

	for (size_t i = 0; i < count; i++) {
		uint32_t start = message->nlmsg_len;
		struct rtnexthop *hop = mnl_nlmsg_put_extra_header(message, sizeof(*hop));

		hop->rtnh_ifindex = (int)hops[i].ifindex;
		hop->rtnh_flags = put_gateway(message, family, &hops[i]);
		hop->rtnh_len = (unsigned short)(message->nlmsg_len - start);
	}
	mnl_attr_nest_end(message, nest);
}

struct nlmsghdr *tp_kernel_route_write(void *buffer, struct tp_kernel_key key, uint8_t type,
				       const struct tp_kernel_hop *hops, size_t hop_count)
{
	struct nlmsghdr *message = begin_request(buffer, key, type, RT_SCOPE_UNIVERSE);
	struct rtmsg *header = mnl_nlmsg_get_payload(message);

	message->nlmsg_type = RTM_NEWROUTE;
	message->nlmsg_flags = NLM_F_CREATE | NLM_F_REPLACE;
	if (hop_count > 1) {
		put_multipath(message, key.prefix.address.family, hops, hop_count);
	} else if (hop_count == 1) {
		mnl_attr_put_u32(message, RTA_OIF, hops->ifindex);
		header->rtm_flags = put_gateway(message, key.prefix.address.family, hops);
	}
	return message;
}

struct nlmsghdr *tp_kernel_route_write_removal(void *buffer, struct tp_kernel_key key)
{
	struct nlmsghdr *message = begin_request(buffer, key, RTN_UNSPEC, RT_SCOPE_NOWHERE);

	message->nlmsg_type = RTM_DELROUTE;
	return message;
}
