#include "runtime/shield/shield.h"

#include "base/atomic.h"
#include "base/heap.h"
#include "runtime/shield/program.h"
#include "runtime/shield/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

struct tp_shield {
	int tables, state_map, copies_map, token;
	bool has_management;
	struct tp_shield_state *state;
	/* The express core's. */
	struct ring_buffer *copies;
	struct tp_shield_copy copy;
	uint64_t taken[TP_FATES];
};

/* An error is the only way to make libbpf stop after one item. */
static int keep_copy(void *context, void *item, size_t size)
{
	struct tp_shield *shield = context;

	(void)size;
	memcpy(&shield->copy, item, sizeof(shield->copy));
	return -EINTR;
}

static bool reach_maps(struct tp_shield *shield, const struct tp_port_config *port)
{
	shield->tables = tp_shield_find_map(port, "tables");
	shield->state_map = tp_shield_find_map(port, "state");
	shield->copies_map = tp_shield_find_map(port, "copies");
	if (shield->tables < 0 || shield->state_map < 0 || shield->copies_map < 0)
		return false;

	void *state = mmap(NULL, sizeof(*shield->state), PROT_READ | PROT_WRITE, MAP_SHARED,
			   shield->state_map, 0);

	if (state == MAP_FAILED)
		return false;
	shield->state = state;
	shield->copies = ring_buffer__new(shield->copies_map, keep_copy, shield, NULL);
	return shield->copies != NULL;
}

/* Tells another turnpike-dp that the program is in use, for as long as this one lives. */
static bool mark_as_owned(struct tp_shield *shield)
{
	struct bpf_map_info info = {0};
	uint32_t size = sizeof(info);

	shield->token =
		bpf_map_create(BPF_MAP_TYPE_ARRAY, "turnpike_owner", sizeof(uint32_t), 1, 1, NULL);
	if (shield->token < 0 || bpf_obj_get_info_by_fd(shield->token, &info, &size) != 0)
		return false;
	shield->state->owner = info.id;
	return true;
}

struct tp_shield *tp_shield_create(const struct tp_port_config *port, struct tp_error *error)
{
	struct tp_shield *shield = tp_allocate_lines(sizeof(*shield));

	shield->token = -1;
	if (reach_maps(shield, port) && mark_as_owned(shield) &&
	    tp_shield_set_management(shield, port->xdp.management))
		return shield;
	tp_fail(error, "ports.%s: cannot set up its XDP program: %s", port->name, strerror(errno));
	tp_shield_destroy(shield);
	return NULL;
}

void tp_shield_destroy(struct tp_shield *shield)
{
	if (!shield)
		return;

	const int maps[] = {shield->tables, shield->state_map, shield->copies_map, shield->token};

	ring_buffer__free(shield->copies);
	if (shield->state)
		munmap(shield->state, sizeof(*shield->state));
	for (size_t i = 0; i < TP_COUNT(maps); i++)
		if (maps[i] >= 0)
			close(maps[i]);
	free(shield);
}

void tp_shield_open(struct tp_shield *shield)
{
	tp_publish(shield->state->is_open, true);
}

bool tp_shield_put(struct tp_shield *shield, enum tp_shield_slot slot, int table)
{
	uint32_t key = slot;

	if (table == TP_NO_TABLE)
		return bpf_map_delete_elem(shield->tables, &key) == 0 || errno == ENOENT;
	return bpf_map_update_elem(shield->tables, &key, &table, BPF_ANY) == 0;
}

bool tp_shield_set_management(struct tp_shield *shield, const struct tp_xdp_management *management)
{
	int table = management ? tp_shield_table_of_management(management) : TP_NO_TABLE;

	if (management && table == TP_NO_TABLE)
		return false;

	bool is_put = tp_shield_put(shield, TP_SLOT_MANAGEMENT, table);

	if (is_put)
		shield->has_management = management != NULL;
	if (management)
		close(table);
	return is_put;
}

bool tp_shield_has_management(const struct tp_shield *shield)
{
	return shield->has_management;
}

void tp_shield_take_counts(struct tp_shield *shield, uint64_t frames[TP_FATES])
{
	for (enum tp_shield_fate fate = 0; fate < TP_FATES; fate++) {
		uint64_t total = 0;

		for (size_t i = 0; i < TP_SHIELD_TALLIES; i++)
			total += tp_load(shield->state->tallies[i].frames[fate]);
		frames[fate] = total - shield->taken[fate];
		shield->taken[fate] = total;
	}
}

const struct tp_shield_copy *tp_shield_take_copy(struct tp_shield *shield)
{
	return ring_buffer__consume(shield->copies) == -EINTR ? &shield->copy : NULL;
}
