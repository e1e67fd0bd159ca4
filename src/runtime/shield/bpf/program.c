/* The XDP program of an af_xdp port. In this order, it gives the kernel its management traffic,
 * drops blocked hosts and the sources of feeds, and sends the rest to the firewall's socket.
 *
 * It outlives a turnpike-dp that is killed, with its tables but without sockets. Management then
 * goes on, and nothing else reaches the kernel. */
#include "runtime/shield/bpf/management.h"

/* False if the ring is full. */
static __noinline bool send_copy(struct xdp_md *frame, enum tp_shield_fate fate)
{
	uint64_t length = bpf_xdp_get_buff_len(frame);
	uint64_t size = length < TP_SHIELD_COPY_SIZE ? length : TP_SHIELD_COPY_SIZE;

	barrier_var(size); /* The verifier must see the tests on the very value that is passed. */
	if (size == 0 || size > TP_SHIELD_COPY_SIZE)
		return false;

	struct tp_shield_copy *copy = bpf_ringbuf_reserve(&copies, sizeof(*copy), 0);

	if (!copy)
		return false;
	copy->fate = fate;
	copy->length = length;
	bpf_xdp_load_bytes(frame, 0, copy->bytes, size);
	bpf_ringbuf_submit(copy, BPF_RB_NO_WAKEUP);
	return true;
}

static __always_inline int give_to_kernel(struct tp_shield_tally *tally)
{
	__sync_fetch_and_add(&tally->frames[TP_FATE_KERNEL], 1);
	return XDP_PASS;
}

/* Each side needs the neighbours' answers, and answers for its own addresses. XDP cannot clone a
 * frame, so the firewall gets a copy, and is then the one to count it. */
static __always_inline int give_to_both(struct xdp_md *frame, struct tp_shield_tally *tally)
{
	if (bpf_xdp_get_buff_len(frame) <= TP_SHIELD_COPY_SIZE && send_copy(frame, TP_FATE_KERNEL))
		return XDP_PASS;
	return give_to_kernel(tally);
}

/* The recorder gets one frame of each fate in a tick, however many are dropped. */
static __always_inline int drop(struct xdp_md *frame, struct tp_shield_tally *tally,
				enum tp_shield_fate fate)
{
	uint32_t tick = bpf_jiffies64();

	__sync_fetch_and_add(&tally->frames[fate], 1);
	if (tally->sampled_at[fate] != tick) {
		tally->sampled_at[fate] = tick;
		send_copy(frame, fate);
	}
	return XDP_DROP;
}

VERIFIED_ONCE bool is_listed(uint32_t slot, const struct datagram *datagram)
{
	void *table = table_in(slot);

	return table && datagram && table_has(table, 0, datagram->family, datagram->source);
}

static __always_inline bool is_in_a_feed(const struct datagram *datagram)
{
	for (uint32_t slot = TP_SLOT_FIRST_FEED; slot < TP_SLOTS; slot++)
		if (table_in(slot) && is_listed(slot, datagram))
			return true;
	return false;
}

static __always_inline int shield(struct xdp_md *frame, struct tp_shield_tally *tally, bool is_open)
{
	uint32_t queue = frame->rx_queue_index, network = 0;
	bool has_management = table_in(TP_SLOT_MANAGEMENT);
	struct datagram datagram = {0};
	uint16_t type = read_link(frame, &network);
	bool is_ip = (type == ETH_P_IP || type == ETH_P_IPV6) &&
		     read_datagram(frame, type == ETH_P_IP ? TP_IPV4 : TP_IPV6, network, &datagram);
	enum claim claim = CLAIM_NONE;

	if (has_management && is_ip)
		claim = claim_of(frame, &datagram);
	else if (has_management && type == ETH_P_ARP)
		claim = CLAIM_BOTH;
	if (claim == CLAIM_KERNEL)
		return give_to_kernel(tally);
	if (claim == CLAIM_BOTH)
		return give_to_both(frame, tally);
	if (claim == CLAIM_REFUSED)
		return drop(frame, tally, TP_FATE_HOST_DENIED);
	/* Without management, the queues that the firewall has not taken are the kernel's. */
	if (!is_open || !bpf_map_lookup_elem(&xsks_map, &queue))
		return has_management ? drop(frame, tally, TP_FATE_UNPOLLED) : XDP_PASS;
	/* A listed neighbour may still be the next hop to others. */
	if (is_ip && !is_discovery(&datagram)) {
		if (is_listed(TP_SLOT_BLOCKS, &datagram))
			return drop(frame, tally, TP_FATE_BLOCKED);
		if (is_in_a_feed(&datagram))
			return drop(frame, tally, TP_FATE_FEED);
	}
	return bpf_redirect_map(&xsks_map, queue, XDP_DROP);
}

SEC("xdp")
int turnpike_shield(struct xdp_md *frame)
{
	uint32_t only = 0;
	struct tp_shield_state *shared = bpf_map_lookup_elem(&state, &only);

	if (!shared)
		return XDP_ABORTED;
	return shield(frame, &shared->tallies[frame->rx_queue_index % TP_SHIELD_TALLIES],
		      shared->is_open);
}

char terms[] SEC("license") = "BSD-3-Clause";
