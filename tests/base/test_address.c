#include "base/address.h"
#include "base/heap.h"
#include "unit.h"

static struct tp_prefix prefix(const char *text)
{
	struct tp_prefix result;

	assert_true(tp_prefix_parse(text, &result));
	return result;
}

static void addresses_are_numbers_in_host_order(void **state UNUSED)
{
	struct tp_address address;

	assert_true(tp_address_parse("192.0.2.1", &address));
	assert_true(tp_address_equal(address, (struct tp_address){0xc0000201, TP_IPV4}));
	assert_true(tp_address_parse("2001:db8::1", &address));
	assert_int_equal(address.family, TP_IPV6);
	assert_true(address.value == ((tp_u128)0x20010db8 << 96 | 1));
}

static void text_is_canonical(void **state UNUSED)
{
	static const char longest[] = "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff/128";

	assert_string_equal(tp_prefix_text(prefix("2001:DB8:0::01/64")).text, "2001:db8::1/64");
	assert_string_equal(tp_prefix_text(prefix("10.1.2.3")).text, "10.1.2.3/32");
	assert_string_equal(tp_prefix_text(prefix(longest)).text, longest);
}

static void malformed_prefixes_are_refused(void **state UNUSED)
{
	static const char *const wrong[] = {
		"",          "10.0.0",      "10.0.0.256",    "010.0.0.1",   "10.0.0.1 ",
		"10.0.0.0/", "10.0.0.0/33", "10.0.0.0/08",   "10.0.0.0/+8", "10.0.0.0/8/8",
		"::/129",    "1::2::3",     "::/4294967296",
	};
	struct tp_prefix result;

	for (size_t i = 0; i < TP_COUNT(wrong); i++)
		assert_false(tp_prefix_parse(wrong[i], &result));
}

static void prefixes_have_bounds_at_every_length(void **state UNUSED)
{
	assert_true(tp_prefix_first(prefix("10.1.2.3/16")) == 0x0a010000);
	assert_true(tp_prefix_last(prefix("10.1.2.3/16")) == 0x0a01ffff);
	assert_true(tp_prefix_last(prefix("0.0.0.0/0")) == UINT32_MAX);
	assert_true(tp_prefix_last(prefix("::/0")) == ~(tp_u128)0);
	assert_true(tp_prefix_first(prefix("::5/128")) == 5);
	assert_true(tp_prefix_last(prefix("::5/128")) == 5);
}

static void a_prefix_contains_only_its_own_family(void **state UNUSED)
{
	assert_true(tp_prefix_contains(prefix("10.0.0.1/24"), prefix("10.0.0.255").address));
	assert_false(tp_prefix_contains(prefix("10.0.0.1/24"), prefix("10.0.1.0").address));
	assert_false(tp_prefix_contains(prefix("::/0"), prefix("10.0.0.1").address));
}

static void macs_have_six_pairs_of_digits(void **state UNUSED)
{
	static const char *const wrong[] = {
		"", "02:00:00:00:00", "02:00:00:00:00:01:", "2:0:0:0:0:1", "02:00:00:00:00:0g",
	};
	struct tp_mac mac;

	assert_true(tp_mac_parse("02:AB:cd:00:10:ff", &mac));
	assert_memory_equal(mac.bytes, "\x02\xab\xcd\x00\x10\xff", 6);
	assert_string_equal(tp_mac_text(mac).text, "02:ab:cd:00:10:ff");
	for (size_t i = 0; i < TP_COUNT(wrong); i++)
		assert_false(tp_mac_parse(wrong[i], &mac));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_are_numbers_in_host_order),
		cmocka_unit_test(text_is_canonical),
		cmocka_unit_test(malformed_prefixes_are_refused),
		cmocka_unit_test(prefixes_have_bounds_at_every_length),
		cmocka_unit_test(a_prefix_contains_only_its_own_family),
		cmocka_unit_test(macs_have_six_pairs_of_digits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
