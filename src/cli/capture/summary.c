#include "cli/capture/summary.h"

#include "base/heap.h"
#include "cli/text.h"

#include <arpa/inet.h>
#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	VLAN_TAG_SIZE = 4,
	TCP_FLAGS_OFFSET = 13,
};

struct bytes {
	const uint8_t *start;
	size_t size;
};

/* What lies beyond the captured bytes is empty, and reads as zero. */
static struct bytes after(struct bytes bytes, size_t offset)
{
	return offset < bytes.size ? (struct bytes){bytes.start + offset, bytes.size - offset}
				   : (struct bytes){bytes.start, 0};
}

static unsigned word_at(struct bytes bytes, size_t offset)
{
	return offset + 2 <= bytes.size ? bytes.start[offset] << 8 | bytes.start[offset + 1] : 0;
}

static struct tp_endpoint_text end_text(int family, const void *address, bool has_port,
					unsigned port)
{
	char text[INET6_ADDRSTRLEN];

	return tp_endpoint_text(inet_ntop(family, address, text, sizeof(text)), has_port, port);
}

static char *describe_tcp(struct bytes segment)
{
	static const char letters[] = "FSRP.UEW"; /* As tcpdump writes them. */
	char flags[sizeof(letters)] = "", *end = flags;

	for (unsigned bit = 0; letters[bit] && segment.size > TCP_FLAGS_OFFSET; bit++)
		if (segment.start[TCP_FLAGS_OFFSET] >> bit & 1)
			*end++ = letters[bit];
	return tp_format("tcp [%s]", flags);
}

static char *describe_transport(unsigned protocol, struct bytes payload)
{
	if (protocol == IPPROTO_TCP)
		return describe_tcp(payload);
	if (protocol == IPPROTO_UDP)
		return tp_format("udp");
	if ((protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6) && payload.size >= 2)
		return tp_format("%s type %u code %u", protocol == IPPROTO_ICMP ? "icmp" : "icmpv6",
				 payload.start[0], payload.start[1]);
	return tp_format("protocol %u", protocol);
}

static char *describe_flow(int family, const void *source, const void *destination,
			   unsigned protocol, struct bytes payload)
{
	bool has_ports = (protocol == IPPROTO_TCP || protocol == IPPROTO_UDP) && payload.size >= 4;
	char *transport = describe_transport(protocol, payload);
	char *text = tp_format(
		"%s > %s %s", end_text(family, source, has_ports, word_at(payload, 0)).text,
		end_text(family, destination, has_ports, word_at(payload, 2)).text, transport);

	free(transport);
	return text;
}

static char *describe_network(unsigned type, struct bytes packet)
{
	struct ip ipv4;
	struct ip6_hdr ipv6;

	if (type == ETHERTYPE_IP && packet.size >= sizeof(ipv4)) {
		memcpy(&ipv4, packet.start, sizeof(ipv4));

		bool is_later_fragment = ntohs(ipv4.ip_off) & IP_OFFMASK;

		return describe_flow(
			AF_INET, &ipv4.ip_src, &ipv4.ip_dst, ipv4.ip_p,
			after(packet, is_later_fragment ? packet.size : ipv4.ip_hl * 4U));
	}
	if (type == ETHERTYPE_IPV6 && packet.size >= sizeof(ipv6)) {
		memcpy(&ipv6, packet.start, sizeof(ipv6));
		return describe_flow(AF_INET6, &ipv6.ip6_src, &ipv6.ip6_dst, ipv6.ip6_nxt,
				     after(packet, sizeof(ipv6)));
	}
	return type == ETHERTYPE_ARP ? tp_format("arp") : tp_format("ethertype 0x%04x", type);
}

void tp_frame_print_summary(const struct tp_frame *frame)
{
	static const char *const directions[] = {
		[TP_FRAME_UNKNOWN] = "", [TP_FRAME_IN] = " in ", [TP_FRAME_OUT] = " out"};
	struct bytes rest = after((struct bytes){frame->bytes, frame->size}, 2 * ETHER_ADDR_LEN);
	char clock[16];
	struct tm parts;

	if (word_at(rest, 0) == ETHERTYPE_VLAN)
		rest = after(rest, VLAN_TAG_SIZE);

	char *contents = describe_network(word_at(rest, 0), after(rest, ETHER_TYPE_LEN));
	char *remark = tp_frame_remark(frame);

	strftime(clock, sizeof(clock), "%T",
		 gmtime_r(&(time_t){(time_t)(frame->unix_us / 1000000)}, &parts));
	tp_say("%s.%06u %s%s %s, %u bytes%s%s", clock, (unsigned)(frame->unix_us % 1000000),
	       frame->interface ? frame->interface : "-", directions[frame->direction], contents,
	       frame->length, remark ? ", " : "", remark ? remark : "");
	free(remark);
	free(contents);
}
