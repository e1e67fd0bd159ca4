#include "base/address_list.h"

#include "base/heap.h"

#include <stdlib.h>

enum {
	DIGIT_BITS = 8,
	DIGITS = 1 << DIGIT_BITS,
	FEW = 24, /* So few ranges are sorted faster by insertion. */
};

/* Some of the ranges of one family. */
struct slice {
	struct tp_address_list *list;
	enum tp_family family;
	size_t begin, end;
};

static inline struct tp_range get(struct slice slice, size_t index)
{
	return tp_address_list_at(slice.list, slice.family, index);
}

static inline void put(struct slice slice, size_t index, struct tp_range range)
{
	if (slice.family == TP_IPV6)
		slice.list->ipv6[index] = range;
	else
		slice.list->ipv4[index] =
			(struct tp_ipv4_range){(uint32_t)range.first, (uint32_t)range.last};
}

/* Not `before.last + 1`, which wraps at the highest IPv6 address. */
static bool leaves_gap(struct tp_range before, struct tp_range after)
{
	return after.first > before.last && after.first - before.last > 1;
}

/* Building */

void tp_address_list_add(struct tp_address_list_builder *builder, enum tp_family family,
			 struct tp_range range)
{
	struct tp_address_list *list = &builder->unsorted;
	size_t *capacity = &builder->capacities[family], count = ++list->counts[family];

	if (family == TP_IPV6)
		list->ipv6 = tp_grow(list->ipv6, capacity, count, sizeof(*list->ipv6));
	else
		list->ipv4 = tp_grow(list->ipv4, capacity, count, sizeof(*list->ipv4));
	put((struct slice){.list = list, .family = family}, count - 1, range);
}

static void sort_few(struct slice slice)
{
	for (size_t i = slice.begin + 1; i < slice.end; i++) {
		struct tp_range range = get(slice, i);
		size_t place = i;

		for (; place > slice.begin && get(slice, place - 1).first > range.first; place--)
			put(slice, place, get(slice, place - 1));
		put(slice, place, range);
	}
}

static inline unsigned digit_of(struct tp_range range, unsigned shift)
{
	return (unsigned)(range.first >> shift) % DIGITS;
}

/* Groups the ranges by one digit, and says where each group ends. */
static void group(struct slice slice, unsigned shift, size_t ends[DIGITS])
{
	size_t next[DIGITS], sizes[DIGITS] = {0}, end = slice.begin;

	for (size_t i = slice.begin; i < slice.end; i++)
		sizes[digit_of(get(slice, i), shift)]++;
	for (unsigned digit = 0; digit < DIGITS; digit++) {
		next[digit] = end;
		end += sizes[digit];
		ends[digit] = end;
	}
	for (unsigned digit = 0; digit < DIGITS; digit++) {
		while (next[digit] < ends[digit]) {
			struct tp_range range = get(slice, next[digit]);
			size_t home = next[digit_of(range, shift)]++;

			if (home >= ends[digit]) {
				put(slice, next[digit], get(slice, home));
				put(slice, home, range);
			}
		}
	}
}

/* A radix sort by the lowest `bits` of the first addresses. glibc's qsort is several times slower,
 * and takes a second copy of the list. */
static void sort(struct slice slice, unsigned bits)
{
	size_t ends[DIGITS];

	if (bits == 0)
		return;
	if (slice.end - slice.begin <= FEW) {
		sort_few(slice);
		return;
	}
	group(slice, bits - DIGIT_BITS, ends);
	for (unsigned digit = 0; digit < DIGITS; digit++) {
		slice.end = ends[digit];
		if (slice.end - slice.begin > 1)
			sort(slice, bits - DIGIT_BITS);
		slice.begin = slice.end;
	}
}

/* Returns how many of the sorted ranges remain. */
static size_t merge(struct slice slice)
{
	size_t count = 0;

	for (size_t i = 0; i < slice.end;) {
		struct tp_range run = get(slice, i++);

		for (; i < slice.end && !leaves_gap(run, get(slice, i)); i++) {
			if (get(slice, i).last > run.last)
				run.last = get(slice, i).last;
		}
		put(slice, count++, run);
	}
	return count;
}

static struct tp_address_list finish(struct tp_address_list_builder *builder, bool is_sorted)
{
	struct tp_address_list list = builder->unsorted;

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct slice all = {&list, family, 0, list.counts[family]};

		if (!is_sorted)
			sort(all, tp_family_bits(family));
		list.counts[family] = merge(all);
	}
	*builder = (struct tp_address_list_builder){0};
	return list;
}

struct tp_address_list tp_address_list_finish(struct tp_address_list_builder *builder)
{
	return finish(builder, false);
}

void tp_address_list_clear(struct tp_address_list *list)
{
	free(list->ipv4);
	free(list->ipv6);
	*list = (struct tp_address_list){0};
}

/* Asking */

/* Finds the first range that ends at or after `value`. */
static bool find_reaching(const struct tp_address_list *list, enum tp_family family, tp_u128 value,
			  struct tp_range *found)
{
	size_t low = 0;

	for (size_t left = list->counts[family]; left > 0; left /= 2) {
		if (tp_address_list_at(list, family, low + left / 2).last < value)
			low += left - left / 2;
	}
	if (low == list->counts[family])
		return false;
	*found = tp_address_list_at(list, family, low);
	return true;
}

bool tp_address_list_overlaps(const struct tp_address_list *list, enum tp_family family,
			      struct tp_range range)
{
	struct tp_range found;

	return find_reaching(list, family, range.first, &found) && found.first <= range.last;
}

bool tp_address_list_covers(const struct tp_address_list *list, enum tp_family family,
			    struct tp_range range)
{
	struct tp_range found;

	return find_reaching(list, family, range.last, &found) && found.first <= range.first;
}

bool tp_address_list_contains(const struct tp_address_list *list, struct tp_address address)
{
	return tp_address_list_covers(list, address.family,
				      (struct tp_range){address.value, address.value});
}

bool tp_address_list_is_ordered(const struct tp_address_list *list)
{
	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		for (size_t i = 0; i < list->counts[family]; i++) {
			struct tp_range range = tp_address_list_at(list, family, i);

			if (range.first > range.last ||
			    (i > 0 && !leaves_gap(tp_address_list_at(list, family, i - 1), range)))
				return false;
		}
	}
	return true;
}

/* Combining */

typedef void combiner(struct tp_address_list_builder *out, enum tp_family family,
		      const struct tp_address_list *list, const struct tp_address_list *other);

static void add_both(struct tp_address_list_builder *out, enum tp_family family,
		     const struct tp_address_list *list, const struct tp_address_list *more)
{
	size_t next = 0, count = more->counts[family];

	for (size_t i = 0; i < list->counts[family]; i++) {
		struct tp_range range = tp_address_list_at(list, family, i);

		while (next < count && tp_address_list_at(more, family, next).first < range.first)
			tp_address_list_add(out, family, tp_address_list_at(more, family, next++));
		tp_address_list_add(out, family, range);
	}
	while (next < count)
		tp_address_list_add(out, family, tp_address_list_at(more, family, next++));
}

/* `next` is the first hole that may reach this range or a later one. */
static void add_around_holes(struct tp_address_list_builder *out, enum tp_family family,
			     struct tp_range range, const struct tp_address_list *holes,
			     size_t *next)
{
	for (; *next < holes->counts[family]; ++*next) {
		struct tp_range hole = tp_address_list_at(holes, family, *next);

		if (hole.first > range.last)
			break;
		if (hole.first > range.first)
			tp_address_list_add(out, family,
					    (struct tp_range){range.first, hole.first - 1});
		if (hole.last >= range.last)
			return;
		if (hole.last >= range.first)
			range.first = hole.last + 1;
	}
	tp_address_list_add(out, family, range);
}

static void add_remainder(struct tp_address_list_builder *out, enum tp_family family,
			  const struct tp_address_list *list, const struct tp_address_list *holes)
{
	size_t next = 0;

	for (size_t i = 0; i < list->counts[family]; i++)
		add_around_holes(out, family, tp_address_list_at(list, family, i), holes, &next);
}

static void combine(struct tp_address_list *list, const struct tp_address_list *other,
		    combiner *add_in_order)
{
	struct tp_address_list_builder result = {0};

	if (tp_address_list_count(other) == 0)
		return;
	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++)
		add_in_order(&result, family, list, other);
	tp_address_list_clear(list);
	*list = finish(&result, true);
}

void tp_address_list_unite(struct tp_address_list *list, const struct tp_address_list *more)
{
	combine(list, more, add_both);
}

void tp_address_list_subtract(struct tp_address_list *list, const struct tp_address_list *unwanted)
{
	combine(list, unwanted, add_remainder);
}
