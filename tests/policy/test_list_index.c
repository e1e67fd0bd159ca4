/* The index of a large list, against a plain search of the same ranges. */
#include "dice.h"
#include "unit.h"

#include "base/heap.h"
#include "policy/list_index.h"

static tp_u128 roll_bits(unsigned bits)
{
	return bits == 0 ? 0 : roll_wide() >> (128 - bits);
}

static void add(struct tp_address_list_builder *builder, enum tp_family family, tp_u128 first,
		tp_u128 span)
{
	tp_u128 room = tp_family_last(family) - first;

	tp_address_list_add(builder, family,
			    (struct tp_range){first, first + (span < room ? span : room)});
}

static void assert_agrees(const struct tp_list_index *index, const struct tp_address_list *list,
			  enum tp_family family, tp_u128 value)
{
	struct tp_address address = {value & tp_family_last(family), family};
	size_t found = tp_list_index_find(index, list, address);

	tp_list_index_prefetch(index, address.value);
	assert_int_equal(found != TP_NOT_LISTED, tp_address_list_contains(list, address));
	if (found == TP_NOT_LISTED)
		return;

	struct tp_range range = tp_address_list_at(list, family, found);

	assert_true(range.first <= address.value && address.value <= range.last);
}

static size_t size_of(const struct tp_list_index *index)
{
	size_t size =
		sizeof(*index) + (size_t)((index->highest - index->lowest) >> index->cell_bits) /
					 TP_GROUP_CELLS * sizeof(struct tp_cell_group);

	for (size_t i = 0; i < index->finer_count; i++)
		size += size_of(&index->finer[i]);
	return size;
}

/* Tries the edges of one range in each `stride`, and returns the index's size. */
static size_t check(struct tp_address_list_builder *builder, enum tp_family family, size_t stride)
{
	struct tp_address_list list = tp_address_list_finish(builder);
	struct tp_list_index index;

	tp_list_index_build(&index, &list, family);
	assert_agrees(&index, &list, family, 0);
	assert_agrees(&index, &list, family, tp_family_last(family));
	for (size_t i = 0; i < list.counts[family]; i += stride) {
		struct tp_range range = tp_address_list_at(&list, family, i);
		const tp_u128 values[] = {
			range.first - 1,
			range.first,
			range.first + (range.last - range.first) / 2,
			range.last,
			range.last + 1,
			range.last + roll_bits(roll_below(129)),
		};

		for (size_t j = 0; j < TP_COUNT(values); j++)
			assert_agrees(&index, &list, family, values[j]);
	}

	size_t size = list.counts[family] > 0 ? size_of(&index) : 0;

	tp_list_index_clear(&index);
	tp_address_list_clear(&list);
	return size;
}

static void nothing_everything_and_the_extremes(UNUSED void **state)
{
	struct tp_address_list_builder builder = {0};

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		check(&builder, family, 1);
		add(&builder, family, 0, tp_family_last(family));
		check(&builder, family, 1);
		add(&builder, family, 0, 0);
		add(&builder, family, tp_family_last(family), 0);
		check(&builder, family, 1);
	}
}

/* Each crowd lies inside the one before, among wide and narrow ranges. */
static void crowds_within_crowds(UNUSED void **state)
{
	struct tp_address_list_builder builder = {0};

	for (unsigned round = 0; round < 200; round++) {
		enum tp_family family = round % TP_FAMILIES;
		tp_u128 centre =
			round % 10 < 2 ? tp_family_last(family) : roll_bits(tp_family_bits(family));

		for (unsigned bits = tp_family_bits(family); bits > 0;
		     bits -= 1 + roll_below(bits)) {
			for (unsigned count = roll_below(1 << roll_below(12)); count > 0; count--)
				add(&builder, family, centre ^ roll_bits(bits),
				    roll_bits(roll_below(bits)) >> 8);
		}
		check(&builder, family, 1);
	}
}

static void a_million_hosts_take_eight_bytes_each(UNUSED void **state)
{
	struct tp_address_list_builder builder = {0};

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		for (unsigned i = 0; i < 1000000; i++)
			add(&builder, family, roll_bits(tp_family_bits(family)), 0);
		assert_in_range(check(&builder, family, 97), 1, 8000000);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_everything_and_the_extremes),
		cmocka_unit_test(crowds_within_crowds),
		cmocka_unit_test(a_million_hosts_take_eight_bytes_each),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
