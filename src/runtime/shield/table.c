#include "runtime/shield/table.h"

#include "runtime/shield/layout.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bpf/bpf.h>

static size_t cells_for(const struct tp_address_list *list, enum tp_family family)
{
	size_t per_cell = family == TP_IPV4 ? TP_IPV4_RANGES_PER_CELL : 1;

	return (list->counts[family] + per_cell - 1) / per_cell;
}

static void fill(union tp_shield_cell *cells, const struct tp_address_list *lists, size_t count)
{
	size_t next = count;

	for (size_t i = 0; i < count; i++) {
		const struct tp_address_list *list = &lists[i];

		for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
			size_t ranges = list->counts[family];

			cells[i].index[family] = (struct tp_shield_extent){next, ranges};
			if (ranges > 0 && family == TP_IPV4)
				memcpy(&cells[next], list->ipv4, ranges * sizeof(*list->ipv4));
			else if (ranges > 0)
				memcpy(&cells[next], list->ipv6, ranges * sizeof(*list->ipv6));
			next += cells_for(list, family);
		}
	}
}

/* Mapped, a million ranges are one copy, and not a million system calls. */
static int table_of(const struct tp_address_list *lists, size_t count)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE | BPF_F_INNER_MAP);
	size_t cell_count = count;

	for (size_t i = 0; i < count; i++)
		cell_count += cells_for(&lists[i], TP_IPV4) + cells_for(&lists[i], TP_IPV6);

	size_t size = cell_count * sizeof(union tp_shield_cell);
	int table = bpf_map_create(BPF_MAP_TYPE_ARRAY, "turnpike_table", sizeof(uint32_t),
				   sizeof(union tp_shield_cell), cell_count, &options);

	if (table < 0)
		return TP_NO_TABLE;

	void *cells = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, table, 0);

	if (cells == MAP_FAILED) {
		close(table);
		return TP_NO_TABLE;
	}
	fill(cells, lists, count);
	munmap(cells, size);
	return table;
}

int tp_shield_table_of_list(const struct tp_address_list *list)
{
	return table_of(list, 1);
}

static struct tp_address_list list_of(const struct tp_address_set *set)
{
	struct tp_address_list_builder builder = {0};

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++)
		for (size_t i = 0; i < set->of[family].count; i++)
			tp_address_list_add(&builder, family, set->of[family].ranges[i]);
	return tp_address_list_finish(&builder);
}

int tp_shield_table_of_management(const struct tp_xdp_management *management)
{
	struct tp_address_set services = {.of[TP_IPV4] = management->services};
	struct tp_address_list parts[TP_MANAGEMENT_PARTS] = {
		[TP_PART_ADDRESSES] = list_of(&management->addresses),
		[TP_PART_SHARED] = list_of(&management->shared),
		[TP_PART_SOURCES] = list_of(management->sources),
		[TP_PART_SERVICES] = list_of(&services),
	};
	int table = table_of(parts, TP_MANAGEMENT_PARTS);

	for (size_t i = 0; i < TP_MANAGEMENT_PARTS; i++)
		tp_address_list_clear(&parts[i]);
	return table;
}
