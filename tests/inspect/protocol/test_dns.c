#include "inspect/protocol/limits.h"
#include "inspect/protocol/samples.h"

static void reads_questions_of_queries_only(UNUSED void **state)
{
	struct transcript *heard = transcript_of_datagrams(53);

	CLIENT(heard, "id\x28\0\0\2\0\0\0\0\0\0"
		      "\3Www\2nl\0\0\1\0\1"
		      "\1x\xc0\x10\0\1\0\1");
	SERVER(heard, "id\x80\0\0\1\0\0\0\0\0\0"
		      "\3Www\2nl\0\0\1\0\1");
	assert_string_equal(messages_of(heard, TP_TO_SERVER),
			    "message dns\nquery=Www.nl\nquery=x.nl\nopcode=5\n");
	assert_string_equal(messages_of(heard, TP_TO_CLIENT), "message dns\nopcode=0\n");
	transcript_free(heard);
}

static void a_loop_of_pointers_is_no_name(UNUSED void **state)
{
	struct transcript *heard = transcript_of_datagrams(53);

	CLIENT(heard, "id\1\0\0\2\0\0\0\0\0\0"
		      "\1a\0\0\1\0\1"
		      "\1x\xc0\x13\0\1\0\1");
	assert_string_equal(messages_of(heard, TP_TO_SERVER), "message dns\nquery=a\nopcode=0\n");
	transcript_free(heard);
}

static void finds_the_next_message_of_a_stream_after_a_gap(UNUSED void **state)
{
	struct transcript *heard = transcript_of_stream(53);
	struct text query = {0}, stream = {0};

	add_dns_query(&query, "example.org", 1);
	add_counted(&stream, 2, text_bytes(&query));
	say(heard, TP_TO_SERVER, text_bytes(&stream));
	say(heard, TP_TO_SERVER, tp_bytes_first(text_bytes(&stream), 5));
	assert_false(status_of(heard)->is_between_messages[TP_TO_SERVER]);
	miss(heard, TP_TO_SERVER, 3);
	say(heard, TP_TO_SERVER, tp_bytes_after(text_bytes(&stream), 8));
	say_text(heard, TP_TO_SERVER, &stream);
	assert_int_equal(count_lines(heard, TP_TO_SERVER, "query=example.org", true), 2);
	assert_true(status_of(heard)->is_between_messages[TP_TO_SERVER]);
	assert_false(status_of(heard)->has_overflowed);
	text_clear(&query);
	transcript_free(heard);
}

static void too_many_questions_overflow(UNUSED void **state)
{
	for (unsigned extra = 0; extra < 2; extra++) {
		struct transcript *heard = transcript_of_datagrams(53);
		struct text query = {0};

		add_dns_query(&query, "a", TP_MAX_DNS_QUESTIONS + extra);
		say_text(heard, TP_TO_SERVER, &query);
		assert_int_equal(count_lines(heard, TP_TO_SERVER, "query=a", true),
				 TP_MAX_DNS_QUESTIONS);
		assert_int_equal(status_of(heard)->has_overflowed, extra);
		transcript_free(heard);
	}
}

static void a_long_name_is_cut_short(UNUSED void **state)
{
	struct transcript *heard = transcript_of_datagrams(53);
	struct text name = {0}, query = {0}, line = {0};

	while (name.size < 2 * TP_MAX_DNS_NAME_BYTES)
		text_print(&name, "a-long-enough-label.");
	add_dns_query(&query, name.data, 1);
	say_text(heard, TP_TO_SERVER, &query);
	text_print(&line, "query=%.*s", TP_MAX_DNS_NAME_BYTES, name.data);
	assert_heard(heard, TP_TO_SERVER, line.data);
	text_clear(&name);
	text_clear(&line);
	transcript_free(heard);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_questions_of_queries_only),
		cmocka_unit_test(a_loop_of_pointers_is_no_name),
		cmocka_unit_test(finds_the_next_message_of_a_stream_after_a_gap),
		cmocka_unit_test(too_many_questions_overflow),
		cmocka_unit_test(a_long_name_is_cut_short),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
