#include "proto/capture.h"

#include "base/heap.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio_ext.h>
#include <stdlib.h>

#include <pcap/pcap.h>

enum {
	NO_ETHERTYPE = -1,
	BUFFER_SIZE = 128 << 10,
};

static const struct tp_link_type {
	int number;
	unsigned header_size;
	int ethertype_offset; /* Without one, the IP header's version tells the family. */
} link_types[] = {
	{DLT_EN10MB, 14, 12},        {DLT_LINUX_SLL, 16, 14},     {DLT_LINUX_SLL2, 20, 0},
	{DLT_RAW, 0, NO_ETHERTYPE},  {DLT_IPV4, 0, NO_ETHERTYPE}, {DLT_IPV6, 0, NO_ETHERTYPE},
	{DLT_NULL, 4, NO_ETHERTYPE}, {DLT_LOOP, 4, NO_ETHERTYPE},
};

bool tp_capture_open(struct tp_capture *capture, const char *path, struct tp_error *error)
{
	char problem[PCAP_ERRBUF_SIZE];
	FILE *stream = fopen(path, "rbe");

	if (!stream)
		return tp_fail(error, "%s: %s", path, strerror(errno));
	*capture = (struct tp_capture){.path = path, .buffer = tp_allocate(BUFFER_SIZE, 1)};
	setvbuf(stream, capture->buffer, _IOFBF, BUFFER_SIZE);
	__fsetlocking(stream, FSETLOCKING_BYCALLER);
	capture->file = pcap_fopen_offline(stream, problem);
	if (!capture->file) {
		fclose(stream);
		return tp_fail(error, "%s: not a pcap or pcapng file: %s", path, problem);
	}

	int number = pcap_datalink(capture->file);

	for (size_t i = 0; i < RTE_DIM(link_types); i++)
		if (link_types[i].number == number)
			capture->link = &link_types[i];
	return capture->link ||
	       tp_fail(error,
		       "%s: the link type is %s, not Ethernet, Linux cooked, loopback or raw IP",
		       path, pcap_datalink_val_to_description_or_dlt(number));
}

static bool is_tag(rte_be16_t ethertype)
{
	return ethertype == RTE_BE16(RTE_ETHER_TYPE_VLAN) ||
	       ethertype == RTE_BE16(RTE_ETHER_TYPE_QINQ) ||
	       ethertype == RTE_BE16(RTE_ETHER_TYPE_QINQ1);
}

static void find_network(const struct tp_link_type *link, const uint8_t *frame, uint32_t size,
			 struct tp_captured *out)
{
	uint32_t offset = link->header_size;

	if (size <= offset)
		return;
	if (link->ethertype_offset == NO_ETHERTYPE) {
		out->is_ip = frame[offset] >> 4 == 4 || frame[offset] >> 4 == 6;
		out->family = frame[offset] >> 4 == 4 ? TP_IPV4 : TP_IPV6;
	} else {
		rte_be16_t ethertype = tp_get16(frame + link->ethertype_offset);

		for (; is_tag(ethertype) && offset + RTE_VLAN_HLEN <= size; offset += RTE_VLAN_HLEN)
			ethertype =
				tp_get16(frame + offset + offsetof(struct rte_vlan_hdr, eth_proto));
		out->family = ethertype == tp_ethertype(TP_IPV4) ? TP_IPV4 : TP_IPV6;
		out->is_ip = ethertype == tp_ethertype(out->family);
	}
	out->network = frame + offset;
	out->size = size - offset;
}

enum tp_capture_result tp_capture_read(struct tp_capture *capture, struct tp_captured *out,
				       struct tp_error *error)
{
	struct pcap_pkthdr *header;
	const uint8_t *frame;
	int result = pcap_next_ex(capture->file, &header, &frame);

	if (result == PCAP_ERROR_BREAK)
		return TP_CAPTURE_END;
	capture->count++;
	if (result != 1) {
		tp_fail(error, "%s: packet %" PRIu64 ": %s", capture->path, capture->count,
			pcap_geterr(capture->file));
		return TP_CAPTURE_FAILED;
	}
	*out = (struct tp_captured){.time = header->ts};
	find_network(capture->link, frame, header->caplen, out);
	return TP_CAPTURE_PACKET;
}

void tp_capture_close(struct tp_capture *capture)
{
	if (capture->file)
		pcap_close(capture->file);
	free(capture->buffer);
	*capture = (struct tp_capture){0};
}
