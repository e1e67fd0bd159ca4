#include "pipeline/wiretap.h"

#include "base/atomic.h"
#include "base/heap.h"
#include "proto/wire.h"

#include <nss.h>
#include <stdlib.h>
#include <time.h>

#include <pcap/pcap.h>
#include <rte_cycles.h>

enum {
	RING_BYTES = 8 << 20,
	FILTERED_BYTES = 256, /* Of a tagged frame, which is copied to take its tag out. */
	TAG_OFFSET = 2 * RTE_ETHER_ADDR_LEN,
};

struct ring {
	_Alignas(64) uint64_t written, lost;
	uint8_t *slots;
	_Alignas(64) uint64_t read;
};

struct tp_wiretap {
	struct tp_wiretap_options options;
	struct bpf_program program;
	/* A filter that does not ask about tags means the same on every interface. */
	bool hides_tags;
	size_t slot_size, slot_count;
	struct tp_tapped_frame *taken;
	uint64_t selected[2][RTE_ETHER_MAX_VLAN_ID +
			     1]; /* By direction and VLAN, a bit for each port. */
	unsigned ring_count;
	struct ring rings[];
};

static bool compile(struct bpf_program *program, const char *filter, struct tp_error *error)
{
	/* A host name in a filter must not make housekeeping wait for DNS. */
	__nss_configure_lookup("hosts", "files");

	pcap_t *format = pcap_open_dead(DLT_EN10MB, UINT16_MAX);
	bool compiled = pcap_compile(format, program, filter, 1, PCAP_NETMASK_UNKNOWN) == 0 ||
			tp_fail(error, "filter: %s", pcap_geterr(format));

	pcap_close(format);
	return compiled;
}

struct tp_wiretap *tp_wiretap_create(const struct tp_wiretap_options *options, unsigned core_count,
				     struct tp_error *error)
{
	struct bpf_program program;

	if (!compile(&program, options->filter, error))
		return NULL;

	struct tp_wiretap *tap = tp_allocate_lines(sizeof(*tap) + core_count * sizeof(struct ring));

	tap->options = *options;
	tap->program = program;
	tap->hides_tags = !strstr(options->filter, "vlan");
	tap->slot_size = RTE_ALIGN_CEIL(sizeof(struct tp_tapped_frame) + options->snap_length, 64);
	tap->slot_count = RING_BYTES / tap->slot_size;
	tap->taken = tp_allocate(1, tap->slot_size);
	tap->ring_count = core_count;
	for (unsigned i = 0; i < core_count; i++)
		tap->rings[i].slots = tp_allocate_lines(RING_BYTES);
	return tap;
}

/* On the loop port, a frame has the tag of the interface that it is for. */
void tp_wiretap_select(struct tp_wiretap *tap, const struct tp_interface *interface,
		       const struct tp_interface *const *by_vlan)
{
	uint64_t port = UINT64_C(1) << interface->port;

	tap->selected[TP_TAP_OUT][interface->vlan] |= port;
	for (unsigned vlan = 0; vlan <= RTE_ETHER_MAX_VLAN_ID; vlan++) {
		if (by_vlan[vlan] != interface)
			continue;
		tap->selected[TP_TAP_IN][vlan] |= port;
		tap->selected[TP_TAP_OUT][vlan] |= interface->bridge ? port : 0;
	}
}

void tp_wiretap_destroy(struct tp_wiretap *tap)
{
	for (unsigned i = 0; i < tap->ring_count; i++)
		free(tap->rings[i].slots);
	pcap_freecode(&tap->program);
	free(tap->taken);
	free(tap);
}

static struct tp_tapped_frame *slot_at(const struct tp_wiretap *tap, const struct ring *ring,
				       uint64_t number)
{
	return (void *)(ring->slots + number % tap->slot_count * tap->slot_size);
}

static bool is_selected(const struct tp_wiretap *tap, unsigned port,
			enum tp_tap_direction direction, const struct rte_mbuf *mbuf)
{
	unsigned vlan = tp_frame_vlan(rte_pktmbuf_mtod(mbuf, const uint8_t *), mbuf->data_len);

	return !tap->options.is_selective || tap->selected[direction][vlan] >> port & 1;
}

static bool is_wanted(const struct tp_wiretap *tap, const struct rte_mbuf *mbuf)
{
	const uint8_t *frame = rte_pktmbuf_mtod(mbuf, const uint8_t *);
	struct pcap_pkthdr sizes = {.caplen = mbuf->data_len, .len = mbuf->pkt_len};
	uint8_t untagged[FILTERED_BYTES];

	if (tap->hides_tags && tp_frame_link_size(frame, mbuf->data_len) > RTE_ETHER_HDR_LEN) {
		sizes.caplen = RTE_MIN(sizes.caplen - RTE_VLAN_HLEN, (uint32_t)sizeof(untagged));
		sizes.len -= RTE_VLAN_HLEN;
		memcpy(untagged, frame, TAG_OFFSET);
		memcpy(untagged + TAG_OFFSET, frame + TAG_OFFSET + RTE_VLAN_HLEN,
		       sizes.caplen - TAG_OFFSET);
		frame = untagged;
	}
	return pcap_offline_filter(&tap->program, &sizes, frame) != 0;
}

void tp_wiretap_offer(struct tp_wiretap *tap, unsigned core, unsigned port,
		      enum tp_tap_direction direction, struct rte_mbuf *const *mbufs,
		      unsigned count)
{
	struct ring *ring = &tap->rings[core];
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	for (unsigned i = 0; i < count; i++) {
		if (!is_selected(tap, port, direction, mbufs[i]) || !is_wanted(tap, mbufs[i]))
			continue;
		if (ring->written - tp_observe(ring->read) == tap->slot_count) {
			tp_store(ring->lost, ring->lost + 1);
			continue;
		}

		struct tp_tapped_frame *frame = slot_at(tap, ring, ring->written);

		frame->unix_ns = (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
		frame->length = mbufs[i]->pkt_len;
		frame->size = RTE_MIN(frame->length, tap->options.snap_length);
		frame->port = (uint16_t)port;
		frame->direction = direction;
		memmove(frame->bytes, rte_pktmbuf_read(mbufs[i], 0, frame->size, frame->bytes),
			frame->size);
		tp_publish(ring->written, ring->written + 1);
	}
}

const struct tp_tapped_frame *tp_wiretap_take(struct tp_wiretap *tap)
{
	const struct tp_tapped_frame *oldest = NULL;
	struct ring *from = NULL;

	for (struct ring *ring = tap->rings; ring < tap->rings + tap->ring_count; ring++) {
		const struct tp_tapped_frame *first = slot_at(tap, ring, ring->read);

		if (ring->read != tp_observe(ring->written) &&
		    (!oldest || first->unix_ns < oldest->unix_ns)) {
			oldest = first;
			from = ring;
		}
	}
	if (!oldest)
		return NULL;
	memcpy(tap->taken, oldest, sizeof(*oldest) + oldest->size);
	tp_publish(from->read, from->read + 1);
	return tap->taken;
}

uint64_t tp_wiretap_lost(const struct tp_wiretap *tap)
{
	uint64_t lost = 0;

	for (unsigned i = 0; i < tap->ring_count; i++)
		lost += tp_load(tap->rings[i].lost);
	return lost;
}
