#include "base/address_list.h"
#include "dice.h"
#include "unit.h"

enum {
	SPAN = 3000,
};

/* Ranges among SPAN addresses from `base`, and the same addresses as flags. */
struct sample {
	struct tp_address_list list;
	bool has[SPAN];
};

static struct sample roll_sample(enum tp_family family, tp_u128 base)
{
	struct tp_address_list_builder builder = {0};
	struct sample sample = {0};

	for (unsigned left = roll_below(600); left > 0; left--) {
		unsigned first = roll_below(SPAN), last = first + roll_below(8);

		last = last < SPAN ? last : SPAN - 1;
		tp_address_list_add(&builder, family, (struct tp_range){base + first, base + last});
		while (first <= last)
			sample.has[first++] = true;
	}
	sample.list = tp_address_list_finish(&builder);
	return sample;
}

static void assert_agrees(const struct sample *sample, enum tp_family family, tp_u128 base)
{
	const struct tp_address_list *list = &sample->list;

	assert_true(tp_address_list_is_ordered(list));
	for (unsigned i = 0; i < SPAN; i++) {
		unsigned next = i + 1 < SPAN ? i + 1 : i;
		struct tp_range pair = {base + i, base + next};

		assert_int_equal(
			tp_address_list_contains(list, (struct tp_address){base + i, family}),
			sample->has[i]);
		assert_int_equal(tp_address_list_covers(list, family, pair),
				 sample->has[i] && sample->has[next]);
		assert_int_equal(tp_address_list_overlaps(list, family, pair),
				 sample->has[i] || sample->has[next]);
	}
}

static void lists_agree_with_flags_at_both_ends_of_each_family(void **state UNUSED)
{
	for (unsigned round = 0; round < 200; round++) {
		enum tp_family family = round % TP_FAMILIES;
		tp_u128 base = round & 2 ? 0 : tp_family_last(family) - (SPAN - 1);
		struct sample a = roll_sample(family, base), b = roll_sample(family, base);
		bool unites = round & 4;

		assert_agrees(&a, family, base);
		(unites ? tp_address_list_unite : tp_address_list_subtract)(&a.list, &b.list);
		for (unsigned i = 0; i < SPAN; i++)
			a.has[i] = b.has[i] ? unites : a.has[i];
		assert_agrees(&a, family, base);
		tp_address_list_clear(&a.list);
		tp_address_list_clear(&b.list);
	}
}

static void scattered_hosts_of_both_families_are_all_found(void **state UNUSED)
{
	static struct tp_address hosts[50000];
	struct tp_address_list_builder builder = {0};

	for (size_t i = 0; i < sizeof(hosts) / sizeof(*hosts); i++) {
		enum tp_family family = i % TP_FAMILIES;
		tp_u128 value = (roll_wide() & tp_family_last(family)) >> roll_below(32);

		hosts[i] = (struct tp_address){value, family};
		tp_address_list_add(&builder, family, (struct tp_range){value, value});
	}

	struct tp_address_list list = tp_address_list_finish(&builder);
	assert_true(tp_address_list_is_ordered(&list));
	for (size_t i = 0; i < sizeof(hosts) / sizeof(*hosts); i++)
		assert_true(tp_address_list_contains(&list, hosts[i]));
	tp_address_list_clear(&list);
}

static void ranges_that_touch_or_run_backwards_are_not_in_order(void **state UNUSED)
{
	struct tp_ipv4_range touching[] = {{1, 2}, {3, 4}}, backwards[] = {{2, 1}};

	assert_false(tp_address_list_is_ordered(&(struct tp_address_list){touching, NULL, {2, 0}}));
	assert_false(
		tp_address_list_is_ordered(&(struct tp_address_list){backwards, NULL, {1, 0}}));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_agree_with_flags_at_both_ends_of_each_family),
		cmocka_unit_test(scattered_hosts_of_both_families_are_all_found),
		cmocka_unit_test(ranges_that_touch_or_run_backwards_are_not_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
