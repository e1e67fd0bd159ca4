#include "net/learned.h"

#include "base/heap.h"

#include <stdlib.h>

enum {
	STRIDE = 4,
	FAN_OUT = 1 << STRIDE,
	DEEPEST = 128 / STRIDE,
};

/* It has the prefixes that end in its four bits, as a binary heap. Only a root has the empty one.
 */
struct tp_learned_node {
	tp_route_id routes[2 * FAN_OUT - 1];
	uint16_t used; /* Routes and children. */
	struct tp_learned_node *children[FAN_OUT];
};

static unsigned nibble_of(struct tp_address address, unsigned depth)
{
	return (unsigned)(address.value >>
			  (tp_family_bits(address.family) - STRIDE * (depth + 1))) %
	       FAN_OUT;
}

static unsigned place_of(unsigned nibble, unsigned bits)
{
	return (1U << bits) - 1 + (nibble >> (STRIDE - bits));
}

static unsigned depth_of(struct tp_prefix prefix)
{
	return prefix.length > 0 ? (prefix.length - 1U) / STRIDE : 0;
}

static tp_route_id *route_in(struct tp_learned_node *node, struct tp_prefix prefix)
{
	unsigned depth = depth_of(prefix);

	return &node->routes[place_of(nibble_of(prefix.address, depth),
				      prefix.length - STRIDE * depth)];
}

static struct tp_learned_node *create_node(struct tp_learned *table)
{
	table->node_count++;
	return tp_allocate_lines(sizeof(struct tp_learned_node));
}

struct tp_learned *tp_learned_create(struct tp_route_pool *pool)
{
	struct tp_learned *table = tp_allocate(1, sizeof(*table));

	table->pool = pool;
	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		table->roots[family] = create_node(table);
	return table;
}

static void destroy_node(struct tp_route_pool *pool, struct tp_learned_node *node)
{
	for (unsigned i = 0; i < TP_COUNT(node->routes); i++)
		if (node->routes[i] != 0)
			tp_route_pool_release(pool, node->routes[i]);
	for (unsigned i = 0; i < FAN_OUT; i++)
		if (node->children[i])
			destroy_node(pool, node->children[i]);
	free(node);
}

void tp_learned_destroy(struct tp_learned *table)
{
	if (!table)
		return;
	tp_learned_collect(table);
	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		destroy_node(table->pool, table->roots[family]);
	free(table);
}

/* Fills `way` with the nodes towards an address, down to `last` at most. Returns the depth reached.
 */
static unsigned descend(const struct tp_learned *table, struct tp_address address, unsigned last,
			struct tp_learned_node *way[DEEPEST])
{
	unsigned depth = 0;

	way[0] = table->roots[address.family];
	while (depth < last &&
	       (way[depth + 1] = tp_observe(way[depth]->children[nibble_of(address, depth)])))
		depth++;
	return depth;
}

static void prune(struct tp_learned *table, struct tp_address address, struct tp_learned_node **way,
		  unsigned depth)
{
	for (; depth > 0 && way[depth]->used == 0; depth--) {
		tp_store(way[depth - 1]->children[nibble_of(address, depth - 1)], NULL);
		way[depth - 1]->used--;
		table->node_count--;
		table->retired = tp_grow(table->retired, &table->retired_capacity,
					 table->retired_count + 1, sizeof(void *));
		table->retired[table->retired_count++] = way[depth];
	}
}

bool tp_learned_put(struct tp_learned *table, struct tp_prefix prefix, tp_route_id route)
{
	struct tp_learned_node *way[DEEPEST];
	unsigned last = depth_of(prefix), depth = descend(table, prefix.address, last, way);

	if (depth < last && route == 0)
		return false;
	for (; depth < last; depth++) {
		way[depth + 1] = create_node(table);
		way[depth]->used++;
		tp_publish(way[depth]->children[nibble_of(prefix.address, depth)], way[depth + 1]);
	}

	tp_route_id *place = route_in(way[last], prefix), before = *place;
	int gain = (route != 0) - (before != 0);

	tp_publish(*place, route);
	way[last]->used += gain;
	table->count += gain;
	if (before != 0)
		tp_route_pool_release(table->pool, before);
	prune(table, prefix.address, way, last);
	return route != before;
}

tp_route_id tp_learned_get(const struct tp_learned *table, struct tp_prefix prefix)
{
	struct tp_learned_node *way[DEEPEST];
	unsigned last = depth_of(prefix);

	return descend(table, prefix.address, last, way) == last ? *route_in(way[last], prefix) : 0;
}

void tp_learned_collect(struct tp_learned *table)
{
	while (table->retired_count > 0)
		free(table->retired[--table->retired_count]);
	free(table->retired);
	table->retired = NULL;
	table->retired_capacity = 0;
}

/* Going down reads only children, and the answer is most often in the last node. */
const struct tp_route *tp_learned_find(const struct tp_learned *table, struct tp_address address,
				       unsigned *length)
{
	struct tp_learned_node *way[DEEPEST];
	unsigned reached =
		descend(table, address, tp_family_bits(address.family) / STRIDE - 1, way);

	for (unsigned depth = reached + 1; depth-- > 0;) {
		for (unsigned bits = STRIDE + 1; bits-- > 0;) {
			tp_route_id id = tp_observe(
				way[depth]->routes[place_of(nibble_of(address, depth), bits)]);

			if (id == 0)
				continue;
			*length = STRIDE * depth + bits;
			return table->pool->routes[id];
		}
	}
	return NULL;
}

struct walk {
	const struct tp_route_pool *pool;
	tp_learned_visitor *visit;
	void *context;
};

/* `node` is the one that has `prefix`. */
static bool walk_from(const struct walk *walk, struct tp_learned_node *node,
		      struct tp_prefix prefix)
{
	unsigned bits = tp_family_bits(prefix.address.family);
	tp_route_id id = *route_in(node, prefix);

	if (id != 0 && !walk->visit(prefix, walk->pool->routes[id], walk->context))
		return false;
	if (prefix.length > 0 && prefix.length % STRIDE == 0)
		node = node->children[nibble_of(prefix.address, depth_of(prefix))];
	if (!node || prefix.length >= bits)
		return true;

	tp_u128 upper_half = (tp_u128)1 << (bits - 1 - prefix.length);

	prefix.length++;
	if (!walk_from(walk, node, prefix))
		return false;
	prefix.address.value |= upper_half;
	return walk_from(walk, node, prefix);
}

bool tp_learned_walk(const struct tp_learned *table, struct tp_prefix within,
		     tp_learned_visitor *visit, void *context)
{
	struct tp_learned_node *way[DEEPEST];
	unsigned last = depth_of(within);

	within.address.value = tp_prefix_first(within);
	return descend(table, within.address, last, way) < last ||
	       walk_from(&(struct walk){table->pool, visit, context}, way[last], within);
}
