#include "base/hash.h"
#include "config/model.h"
#include "flow/tcp.h"
#include "sync/record.h"
#include "unit.h"

#include <netinet/in.h>
#include <string.h>

/* A TCP session with a splice and inspection. Every later release has to read it. */
/* clang-format off */
static const uint8_t version_1[] = {
	109, 0,  2,  7, 0, 0, 0,
	0x0e, 6,  1, 2, 0, 0, 0, 0, 0, 0,  0xa1, 0, 0, 0,  0xb2, 0, 0, 0,
	10, 1, 0, 10,  198, 51, 100, 7,  0x9c, 0x40,  0, 80,
	203, 0, 113, 1,  198, 51, 100, 7,  0x04, 0x00,  0, 80,
	0xac, 0x02,  5,  3, 0x80, 0x01,  2, 100,
	3,  3, 3,  0x77,  1, 0, 0, 0,  2, 0, 0, 0,  0, 0, 0, 0,
	11, 0, 0, 0,  12, 0, 0, 0,  0, 1,  0, 7,
	21, 0, 0, 0,  22, 0, 0, 0,  0, 2,  1, 7,
	9, 0, 0, 0,  0xff, 0xff, 0xff, 0xff,  0, 0xfe,  1,
	1, 0,  0,
};
/* clang-format on */

static void version_1_reads_and_writes_as_it_always_has(UNUSED void **state)
{
	struct tp_bytes bytes = {version_1, sizeof(version_1)};
	const struct tp_replica *replica;
	uint8_t written[TP_LARGEST_RECORD];
	struct tp_endpoints leaving;
	struct tp_record record;

	assert_true(tp_record_read(&bytes, &record));
	assert_int_equal(bytes.size, 0);
	replica = &record.replica;
	tp_tuple_to_endpoints(&replica->leaving, &leaving);
	assert_int_equal(record.slot, 7);
	assert_int_equal(replica->flow_id, 0x201);
	assert_string_equal(tp_address_text(leaving.source).text, "203.0.113.1");
	assert_int_equal(leaving.source_port, 1024);
	assert_int_equal(replica->age_ms, 300);
	assert_int_equal(replica->traffic[TP_TO_SERVER].bytes, 128);
	assert_int_equal(replica->tcp.state, TP_TCP_ESTABLISHED);
	assert_int_equal(replica->sides[TP_TO_CLIENT].bounds.edge, 22);
	assert_int_equal(replica->splice.window_shifts[TP_TO_CLIENT], -2);
	assert_int_equal(replica->satisfied, 1);
	assert_int_equal(tp_record_write(&record, written), sizeof(version_1));
	assert_memory_equal(written, version_1, sizeof(version_1));

	assert_int_equal(tp_name_tag("123456789"), 0xcbf43926);
	assert_int_equal(TP_GATEWAY_FTP << 8 | TP_GATEWAY_TFTP << 4 | TP_GATEWAY_SIP, 0x234);
}

static void what_a_later_release_adds_is_skipped(UNUSED void **state)
{
	uint8_t later[sizeof(version_1) + 2 + 9] = {0};
	struct tp_bytes bytes = {later, sizeof(later)};
	struct tp_record record;

	memcpy(later, version_1, sizeof(version_1));
	later[0] += 2;
	later[7] |= 0x80;
	memcpy(later + sizeof(version_1) + 2, (uint8_t[]){7, 0, 99}, 3);
	assert_true(tp_record_read(&bytes, &record));
	assert_int_equal(record.replica.satisfied, 1);
	assert_true(tp_record_read(&bytes, &record));
	assert_false(tp_record_has_replica(&record));
	assert_int_equal(bytes.size, 0);
}

static void damage_is_refused_or_stays_in_range(UNUSED void **state)
{
	uint8_t damaged[sizeof(version_1)];
	struct tp_record record;
	unsigned refused = 0;

	for (size_t size = 0; size < sizeof(version_1); size++)
		assert_false(tp_record_read(&(struct tp_bytes){version_1, size}, &record));
	for (uint64_t seed = 0; seed < 100000; seed++) {
		memcpy(damaged, version_1, sizeof(damaged));
		for (uint64_t i = 0, draw = seed; i < 3; i++) {
			draw = tp_scatter(draw);
			damaged[tp_hash_pick(draw, sizeof(damaged))] = (uint8_t)draw;
		}
		if (!tp_record_read(&(struct tp_bytes){damaged, sizeof(damaged)}, &record))
			refused++;
		else if (tp_record_has_replica(&record) &&
			 record.replica.arriving.key.protocol == IPPROTO_TCP)
			assert_true(record.replica.tcp.state <= TP_TCP_CLOSED &&
				    record.replica.sides[0].scale <= TP_MAX_WINDOW_SCALE);
	}
	assert_true(refused > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(version_1_reads_and_writes_as_it_always_has),
		cmocka_unit_test(what_a_later_release_adds_is_skipped),
		cmocka_unit_test(damage_is_refused_or_stays_in_range),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
