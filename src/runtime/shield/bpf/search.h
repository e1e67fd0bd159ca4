/* Finds an address in a table, by halving. */
#pragma once

#include "runtime/shield/bpf/headers.h"
#include "runtime/shield/bpf/maps.h"

enum {
	MAX_HALVINGS = 32
};

struct search {
	void *table;
	enum tp_family family;
	uint32_t first_cell;
	uint32_t low, high; /* Any range that has the address is one of these, `high` excepted. */
	bool is_found;
	tp_u128 address;
};

static __always_inline bool read_range(const struct search *search, uint32_t position,
				       struct tp_range *out)
{
	bool is_ipv4 = search->family == TP_IPV4;
	uint32_t key =
		search->first_cell + (is_ipv4 ? position / TP_IPV4_RANGES_PER_CELL : position);
	const union tp_shield_cell *cell = bpf_map_lookup_elem(search->table, &key);

	if (!cell)
		return false;
	if (is_ipv4) {
		out->first = cell->ipv4[position % TP_IPV4_RANGES_PER_CELL].first;
		out->last = cell->ipv4[position % TP_IPV4_RANGES_PER_CELL].last;
	} else {
		*out = cell->ipv6;
	}
	return true;
}

/* For bpf_loop: returns 1 to stop. */
static long halve(uint32_t turn, struct search *search)
{
	uint32_t middle = search->low + (search->high - search->low) / 2;
	struct tp_range range;

	(void)turn;
	if (search->low >= search->high || !read_range(search, middle, &range))
		return 1;
	if (search->address < range.first)
		search->high = middle;
	else if (search->address > range.last)
		search->low = middle + 1;
	else
		search->is_found = true;
	return search->is_found;
}

static __always_inline uint64_t read_half(const __be32 *words)
{
	return (uint64_t)bpf_ntohl(words[0]) << 32 | bpf_ntohl(words[1]);
}

/* `list` is the list's place in the table. */
static __noinline bool table_has(void *table, uint32_t list, enum tp_family family,
				 const __be32 *address)
{
	const union tp_shield_cell *cell = bpf_map_lookup_elem(table, &list);

	if (!cell)
		return false;

	struct tp_shield_extent extent =
		family == TP_IPV4 ? cell->index[TP_IPV4] : cell->index[TP_IPV6];
	struct search search = {
		.table = table,
		.family = family,
		.first_cell = extent.first_cell,
		.high = extent.ranges,
		.address = family == TP_IPV4
				   ? bpf_ntohl(address[0])
				   : (tp_u128)read_half(address) << 64 | read_half(address + 2),
	};

	bpf_loop(MAX_HALVINGS, halve, &search, 0);
	return search.is_found;
}
