#include "pipeline/routing/feed_table.h"

#include "base/hash.h"
#include "base/heap.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum {
	FIRST_BUCKETS = 16
};

/* A lesson without its prefix, which many routes share. */
struct way {
	struct tp_lesson lesson;
	size_t references;
};

struct copy {
	tp_u128 address;
	struct copy *next;
	struct way *way; /* NULL for one that was removed during a dump. */
	uint32_t metric;
	uint32_t dump; /* The last during which it was known to be so. */
	uint8_t family, length;
	bool is_news; /* That was not from the dump itself. */
	bool has_twin; /* The kernel has a further route with this key. */
};

struct tp_feed_table {
	struct tp_feed_pupil pupil;
	struct copy **buckets; /* All metrics of a prefix are in one. */
	size_t bucket_count, count, most_routes;
	size_t swept; /* Buckets. */
	void *ways; /* Of tsearch. */
	uint64_t seed;
	uint32_t dump;
	bool has_spared;
	bool is_dumping, may_have_skipped;
};

static int compare_vias(const struct tp_via_config *a, const struct tp_via_config *b)
{
	return (int)a->interface - (int)b->interface
		       ?: a->has_gateway - b->has_gateway
		       ?: (int)a->gateway.family - (int)b->gateway.family
		       ?: (a->gateway.value > b->gateway.value) -
				  (a->gateway.value < b->gateway.value);
}

static int compare_lessons(const void *left, const void *right)
{
	const struct tp_lesson *a = left, *b = right;
	int order = (int)a->via_count - (int)b->via_count ?: strcmp(a->origin, b->origin);

	for (unsigned i = 0; order == 0 && i < a->via_count; i++)
		order = compare_vias(&a->via[i], &b->via[i]);
	return order;
}

static struct way *acquire_way(struct tp_feed_table *table, const struct tp_lesson *lesson)
{
	struct way **found = tfind(lesson, &table->ways, compare_lessons);
	struct way *way = found ? *found : tp_allocate(1, sizeof(*way));

	if (way->references++ == 0) {
		way->lesson = *lesson;
		tsearch(way, &table->ways, compare_lessons);
	}
	return way;
}

static void release_way(struct tp_feed_table *table, struct way *way)
{
	if (!way || --way->references > 0)
		return;
	tdelete(way, &table->ways, compare_lessons);
	free(way);
}

struct tp_feed_table *tp_feed_table_create(size_t most_routes, struct tp_feed_pupil pupil)
{
	struct tp_feed_table *table = tp_allocate(1, sizeof(*table));

	table->pupil = pupil;
	table->most_routes = most_routes;
	table->bucket_count = FIRST_BUCKETS;
	table->buckets = tp_allocate(FIRST_BUCKETS, sizeof(void *));
	if (getrandom(&table->seed, sizeof(table->seed), 0) < 0)
		table->seed = (uintptr_t)table;
	return table;
}

static void remove_entry(struct tp_feed_table *table, struct copy **link)
{
	struct copy *entry = *link;

	*link = entry->next;
	release_way(table, entry->way);
	free(entry);
	table->count--;
}

void tp_feed_table_destroy(struct tp_feed_table *table)
{
	for (size_t i = 0; i < table->bucket_count; i++)
		while (table->buckets[i])
			remove_entry(table, &table->buckets[i]);
	free(table->buckets);
	free(table);
}

static struct tp_prefix prefix_of(const struct copy *entry)
{
	return (struct tp_prefix){{entry->address, entry->family}, entry->length};
}

static bool is_for(const struct copy *entry, struct tp_prefix prefix)
{
	return entry->length == prefix.length &&
	       tp_address_equal(prefix_of(entry).address, prefix.address);
}

static struct copy **bucket_of(const struct tp_feed_table *table, struct tp_prefix prefix)
{
	uint64_t high = tp_scatter((uint64_t)(prefix.address.value >> 64) ^ table->seed);
	uint64_t hash =
		tp_scatter(tp_scatter(high ^ (uint64_t)prefix.address.value) + prefix.length);

	return &table->buckets[hash >> 32 & (table->bucket_count - 1)];
}

/* No entry moves to a lower bucket, so a sweep can go on where it was. */
static void grow(struct tp_feed_table *table)
{
	struct copy **before = table->buckets;
	size_t count = table->bucket_count;

	table->bucket_count *= 2;
	table->buckets = tp_allocate(table->bucket_count, sizeof(void *));
	for (size_t i = 0; i < count; i++) {
		for (struct copy *entry = before[i], *next; entry; entry = next) {
			struct copy **bucket = bucket_of(table, prefix_of(entry));

			next = entry->next;
			entry->next = *bucket;
			*bucket = entry;
		}
	}
	free(before);
}

/* Where the entry is, or would be added. */
static struct copy **link_to(const struct tp_feed_table *table, struct tp_kernel_key key)
{
	struct copy **link = bucket_of(table, key.prefix);

	while (*link && !(is_for(*link, key.prefix) && (*link)->metric == key.metric))
		link = &(*link)->next;
	return link;
}

static void teach(const struct tp_feed_table *table, struct tp_prefix prefix)
{
	const struct copy *best = NULL;

	for (const struct copy *entry = *bucket_of(table, prefix); entry; entry = entry->next)
		if (entry->way && is_for(entry, prefix) && (!best || entry->metric < best->metric))
			best = entry;
	if (best)
		best->way->lesson.prefix = prefix;
	table->pupil.teach(table->pupil.context, prefix, best ? &best->way->lesson : NULL);
}

static bool add_entry(struct tp_feed_table *table, struct copy **link, struct tp_kernel_key key)
{
	if (table->count == table->most_routes)
		return false;
	*link = tp_allocate(1, sizeof(**link));
	**link = (struct copy){key.prefix.address.value, .metric = key.metric,
			       .family = key.prefix.address.family, .length = key.prefix.length};
	table->count++;
	return true;
}

/* `lesson` is NULL for none. */
static void set(struct tp_feed_table *table, struct copy **link, struct tp_kernel_key key,
		const struct tp_lesson *lesson, bool is_news)
{
	if (!*link && !add_entry(table, link, key)) {
		if (lesson)
			table->pupil.refuse(table->pupil.context);
		return;
	}

	struct copy *entry = *link;
	struct way *before = entry->way;

	entry->way = lesson ? acquire_way(table, lesson) : NULL;
	entry->dump = table->dump;
	entry->is_news = is_news;
	entry->has_twin &= is_news;
	release_way(table, before);
	if (!lesson && !table->is_dumping)
		remove_entry(table, link);
	teach(table, key.prefix);
	if (table->count > table->bucket_count)
		grow(table);
}

static bool differs(const struct copy *entry, const struct tp_kernel_route *route)
{
	return entry && entry->way &&
	       (route->is_ignored || compare_lessons(&entry->way->lesson, &route->lesson) != 0);
}

bool tp_feed_table_hear(struct tp_feed_table *table, enum tp_route_news news,
			const struct tp_kernel_route *route)
{
	struct copy **link = link_to(table, route->key);
	bool is_gone = news == TP_ROUTE_REMOVED || route->is_ignored;
	bool has_twin = *link && (*link)->has_twin;

	table->may_have_skipped |= table->is_dumping && news == TP_ROUTE_REMOVED &&
				   route->key.prefix.address.family == TP_IPV6;
	if (news != TP_ROUTE_SET && differs(*link, route))
		return false;
	if (!*link && route->is_ignored && !(table->is_dumping && news == TP_ROUTE_SET))
		return true;
	set(table, link, route->key, is_gone ? NULL : &route->lesson, true);
	return !has_twin;
}

void tp_feed_table_begin_dump(struct tp_feed_table *table)
{
	table->dump++;
	table->is_dumping = true;
	table->may_have_skipped = false;
}

/* Of twins, the kernel lists first the one that it uses. */
void tp_feed_table_confirm(struct tp_feed_table *table, const struct tp_kernel_route *route)
{
	struct copy **link = link_to(table, route->key), *entry = *link;

	if (route->is_ignored)
		return;
	if (entry && entry->dump == table->dump)
		entry->has_twin |= !entry->is_news || differs(entry, route);
	else
		set(table, link, route->key, &route->lesson, false);
}

bool tp_feed_table_end_dump(struct tp_feed_table *table)
{
	table->is_dumping = table->has_spared = false;
	table->swept = 0;
	return table->may_have_skipped;
}

static bool is_stale(const struct tp_feed_table *table, const struct copy *entry)
{
	uint32_t may_miss = entry->family == TP_IPV6 && table->may_have_skipped;

	return !entry->way || table->dump - entry->dump > may_miss;
}

static void sweep_bucket(struct tp_feed_table *table, struct copy **link)
{
	while (*link) {
		struct tp_prefix prefix = prefix_of(*link);

		if (is_stale(table, *link)) {
			remove_entry(table, link);
			teach(table, prefix);
		} else {
			table->has_spared |= (*link)->dump != table->dump;
			link = &(*link)->next;
		}
	}
}

bool tp_feed_table_has_spared(const struct tp_feed_table *table)
{
	return table->has_spared;
}

bool tp_feed_table_sweep(struct tp_feed_table *table, size_t count)
{
	for (; count > 0 && table->swept < table->bucket_count; count--)
		sweep_bucket(table, &table->buckets[table->swept++]);
	return table->swept == table->bucket_count;
}
