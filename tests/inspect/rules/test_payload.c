/* The keywords that test a buffer, on whole texts, on open ones and on their later parts. */
#include "base/heap.h"
#include "dice.h"
#include "inspect/rules/fixture.h"
#include "inspect/rules/regex.h"

#include <stdlib.h>
#include <string.h>

static const struct example {
	const char *options, *matching, *other;
} examples[] = {
	{"content:\"cat\";", "a cat sat", "a Cat sat"},
	{"content:\"cAt[\"; nocase;", "after many other words, a CaT[",
	 "a cat{ and many other words"},
	{"content:\"a|3b 20|\\\"\\;\\\\\";", "a; \";\\", "a; \";"},
	{"content:!\"cat\";", "dog", "dog cat"},
	{"content:\"cat\"; offset:2;", "..cat", ".cat."},
	{"content:\"cat\"; depth:4;", ".cat.", "..cat"},
	{"content:\"cat\"; offset:2; depth:4;", "...cat", "....cat"},
	{"content:\"cat\"; startswith;", "cats", "scat"},
	{"content:\"cat\"; endswith;", "cat cat", "cat cats"},
	{"content:!\"cat\"; endswith;", "cats", "scat"},
	{"content:\"cat\"; isdataat:!1,relative;", "cat cat", "cats"},
	{"content:\"a\"; content:\"b\";", "ba", "aa"},
	{"content:\"a\"; content:\"b\"; distance:0;", "ab", "ba"},
	{"content:\"a\"; content:\"b\"; distance:2;", "a..b", "a.b."},
	{"content:\"a\"; content:\"b\"; within:2;", "a...a.b", "a..b"},
	{"content:\"a\"; content:\"b\"; distance:1; within:2;", "a..b", "ab..b"},
	{"content:\"c\"; content:\"a\"; distance:-3; within:1;", ".a.c", "a..c"},
	{"content:\"a\"; content:!\"b\"; within:2;", "ab a..b", "ab a.b"},
	{"content:\"a\"; content:!\"b\"; distance:0;", "aba", "aab"},
	{"content:\"a\"; content:\"b\"; distance:0; content:\"c\"; within:1;", "ab bc", "bc ab"},
	{"content:\"kitten\"; fast_pattern:1,3;", "kitten", "mitten"},

	{"pcre:\"/c.t/\";", "a cut", "a c\nt"},
	{"pcre:\"/c.t/si\";", "C\nT", "CT"},
	{"pcre:\"/^b$/m\";", "a\nb\nc", "a\nbc"},
	{"pcre:\"/a b # comment/x\";", "ab", "a b"},
	{"pcre:/b/A;", "ba", "ab"},
	{"pcre:\"/a$/E\";", "ba", "ba\n"},
	{"pcre:\"/a\\;b\\/c/\";", "a;b/c", "a;bc"},
	{"pcre:\"/(.)-\\1/\";", "a-b-b", "a-b-c"},
	{"pcre:\"/id=(\\d+)/, flow:id\";", "id=7", "id=x"},
	{"pcre:\"/id=(\\d+)/i, flow:user/s\";", "ID=7", "id=x"},
	{"pcre:\"/cat/ i\";", "CAT", "cut"},
	{"msg:\"a \"b\" id: c\"; metadata:a b, id:c; content:\"\\\" id:\";", "\" id:", "id:"},
	{"pcre:\"/cat\\b/\";", "cats cat", "cats"},
	{"pcre:!\"/\\d/\";", "abc", "abc1"},
	{"content:\"id=\"; pcre:\"/^\\d{2}/R\";", "id=x id=42", "id=4x 42"},
	{"content:\"id=\"; pcre:!\"/^\\d/R\";", "id=1 id=x", "id=1 id=2"},
	{"pcre:\"/\\d+/\"; content:\"!\"; within:1;", "12? 34!", "12? !"},
	{"pcre:\"/a.+/G\"; content:\"c\"; within:1;", "abcd", "abdc"},

	{"isdataat:3;", "abcd", "abc"},
	{"isdataat:!3;", "abc", "abcd"},
	{"content:\"a\"; isdataat:2,relative;", "a..", "a."},
	{"content:\"a\"; isdataat:!2,relative;", "a...a.", "a.."},

	{"byte_test:2,=,0x4142,1;", ".AB", ".BA"},
	{"byte_test:2,=,0x4142,1,little;", ".BA", ".AB"},
	{"byte_test:1,!=,65,0;", "B", "A"},
	{"byte_test:1,<,66,0;", "A", "B"},
	{"byte_test:1,>=,66,0;", "B", "A"},
	{"byte_test:1,&,2,0;", "B", "A"},
	{"byte_test:1,!&,2,0;", "A", "B"},
	{"byte_test:1,^,65,0;", "B", "A"},
	{"byte_test:1,=,4,0,bitmask 0xf0;", "O", "P"},
	{"byte_test:4,>,0,0;", "abcd", "abc"},
	{"byte_test:3,>,99,0,string,dec;", "100", "0999"},
	{"byte_test:2,=,255,0,string,hex;", "fF", "zz"},
	{"content:\"=\"; byte_test:0,=,12,0,relative,string,dec;", "=12", "=123"},
	{"content:\"=\"; byte_test:1,=,65,-2,relative;", "B=A=", "B=B="},

	{"byte_jump:1,0; content:\"x\"; within:1;", "\2..x", "\2.x."},
	{"byte_jump:1,0,multiplier 2; content:\"x\"; within:1;", "\1..x", "\1.x."},
	{"byte_jump:1,0,align; content:\"x\"; within:1;", "\1....x", "\1.x..."},
	{"byte_jump:1,1,from_beginning; content:\"x\"; within:1;", ".\3.x", ".\3...x"},
	{"byte_jump:0,0,from_end,post_offset -2; content:\"x\"; within:1;", "..x.", ".x.."},
	{"content:\"=\"; byte_jump:2,0,relative,string,dec;", "=03...", "=04..."},

	{"byte_extract:1,0,n; content:\"x\"; distance:n; within:1;", "\2..x", "\2.x.x"},
	{"byte_extract:1,0,n; content:\"x\"; offset:n;", "\3..x", "\3.x."},
	{"byte_extract:1,0,n; content:\"x\"; depth:n;", "\3.x", "\3..x"},
	{"byte_extract:1,0,n; byte_test:1,=,n,2;", "a.a", "a.b"},
	{"byte_extract:1,0,n,string,dec; isdataat:n,relative;", "2..", "3.."},
	{"byte_math:bytes 1,offset 0,oper +,rvalue 1,result n; byte_test:1,=,n,1;", "ab", "aa"},
	{"byte_math:bytes 1,offset 0,oper <<,rvalue 1,result n; byte_test:1,=,n,1;", "!B", "!A"},
	{"byte_extract:1,0,d,string,dec; byte_math:bytes 1,offset 1,oper /,rvalue d,result n;",
	 "1a", "0a"},

	{"base64_decode; base64_data; content:\"cat\"; endswith;", "YSBjYXQ= x", "YSBjYXRz"},
	{"base64_decode:bytes 4,offset 1; base64_data; content:!\"s\";", ".Y2F0cw==", ".c2F0"},
	{"content:\"=\"; base64_decode:relative; base64_data; pcre:\"/^cat$/\";", "q=Y2F0&",
	 "q=ZG9n&"},
};

static void assert_text(struct scene *scene, const char *options, struct tp_text text,
			enum tp_match expected)
{
	scene->values[TP_FIELD_PAYLOAD][0] = text;
	assert_outcome(scene, options, expected);
}

static struct tp_text whole(const char *text)
{
	return (struct tp_text){.bytes = bytes_of(text)};
}

static void each_keyword_tells_two_texts_apart(void **state)
{
	for (const struct example *each = examples; each < examples + TP_COUNT(examples); each++) {
		assert_text(*state, each->options, whole(each->matching), TP_MATCH_FOUND);
		assert_text(*state, each->options, whole(each->other), TP_MATCH_NEVER);
	}
}

static void assert_starts_agree(struct scene *scene, const struct tp_rule_book *book,
				const char *options, const char *text)
{
	enum tp_match last = try_payload(scene, book, whole(text));

	for (size_t size = 0; size <= strlen(text); size++) {
		struct tp_text start = {tp_bytes_first(bytes_of(text), size), 0, true};
		enum tp_match early = try_payload(scene, book, start);

		if (early != TP_MATCH_NOT_YET && early != last)
			fail_msg("%s decides wrongly after %zu bytes of %s", options, size, text);
	}
}

/* The texts are made of pieces of the two examples, so that they come near a match. */
static void no_start_of_a_text_is_judged_otherwise_than_the_whole(void **state)
{
	for (const struct example *each = examples; each < examples + TP_COUNT(examples); each++) {
		struct tp_rule_book *book = load_options(each->options);

		for (int round = 0; round < 100; round++) {
			char text[128] = "";

			for (unsigned pieces = 1 + roll_below(3); pieces > 0; pieces--) {
				const char *source = roll_below(2) ? each->matching : each->other;

				source += roll_below(2) ? roll_below(strlen(source)) : 0;
				strncat(text, source, 1 + roll_below(2 * strlen(source)));
			}
			assert_starts_agree(*state, book, each->options, text);
		}
		tp_rule_book_free(book);
	}
}

static void an_open_text_is_decided_as_soon_as_it_can_be(void **state)
{
	static const struct {
		const char *options, *text;
		enum tp_match outcome;
	} rows[] = {
		{"content:\"cat\";", "a cat", TP_MATCH_FOUND},
		{"content:\"cat\";", "a dog", TP_MATCH_NOT_YET},
		{"content:\"cat\"; depth:4;", "a dog", TP_MATCH_NEVER},
		{"content:\"cat\"; endswith;", "a cat", TP_MATCH_NOT_YET},
		{"content:!\"cat\";", "a cat", TP_MATCH_NEVER},
		{"content:!\"cat\"; depth:4;", "a dog", TP_MATCH_FOUND},
		{"pcre:\"/\\d+/\";", "a 12", TP_MATCH_FOUND},
		{"pcre:\"/\\d$/\";", "a 12", TP_MATCH_NOT_YET},
		{"pcre:\"/^cat/\";", "ca", TP_MATCH_NOT_YET},
		{"pcre:\"/^cat/\";", "co", TP_MATCH_NEVER},
		{"byte_test:2,>,0,0;", "a", TP_MATCH_NOT_YET},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++)
		assert_text(*state, rows[i].options,
			    (struct tp_text){bytes_of(rows[i].text), 0, true}, rows[i].outcome);
}

static void places_count_the_bytes_that_are_gone(void **state)
{
	static const struct {
		const char *options;
		enum tp_match outcome;
	} rows[] = {
		{"content:\"cat\";", TP_MATCH_FOUND},
		{"content:\"cat\"; startswith;", TP_MATCH_NEVER},
		{"content:\"cat\"; offset:100; depth:3;", TP_MATCH_FOUND},
		{"content:!\"dog\"; depth:3;", TP_MATCH_NEVER},
		{"pcre:\"/^cat/\";", TP_MATCH_NEVER},
		{"pcre:\"/(^|x)cat/\";", TP_MATCH_NEVER},
		{"pcre:\"/.*cat/s\";", TP_MATCH_FOUND},
		{"byte_test:1,=,99,0;", TP_MATCH_NEVER},
		{"byte_test:1,=,99,100;", TP_MATCH_FOUND},
		{"isdataat:102;", TP_MATCH_FOUND},
	};

	for (size_t i = 0; i < TP_COUNT(rows); i++)
		assert_text(*state, rows[i].options, (struct tp_text){TP_BYTES("cat"), 100, false},
			    rows[i].outcome);
}

/* Where machine code is forbidden, PCRE2 interprets, as it does after (*NO_JIT). */
static void work_on_a_text_is_bounded(void **state)
{
	static const struct {
		const char *options;
		size_t run;
		enum tp_match outcome;
	} rows[] = {
		{"content:\"a\"; content:\"a\"; distance:0; content:\"z\"; distance:0;", 60000,
		 TP_MATCH_NEVER},
		{"content:\"a\"; content:\"a\"; within:99; content:\"z\"; within:9;", 60000,
		 TP_MATCH_GAVE_UP},
		{"pcre:\"/(a|aa)+\\d/\";", 60000, TP_MATCH_GAVE_UP},
		{"pcre:\"/(*NO_JIT)(a|aa)+\\d/\";", 60000, TP_MATCH_GAVE_UP},
		/* No one start is past the limit, but together they are. */
		{"pcre:\"/(a|[ab]){1,10}\\d/\";", 60000, TP_MATCH_GAVE_UP},
		{"pcre:\"/(a|[ab]){1,10}\\d/\";", 40, TP_MATCH_NEVER},
		{"pcre:\"/(a|[ab]){1,10}!/\";", 40, TP_MATCH_FOUND},
		{"pcre:\"/(*NO_JIT)(a|[ab]){1,10}!/\";", 40, TP_MATCH_FOUND},
	};
	struct scene *scene = *state;

	for (size_t i = 0; i < TP_COUNT(rows); i++) {
		char *text = memset(tp_allocate(rows[i].run + 2, 1), 'a', rows[i].run);

		text[rows[i].run] = '!';
		assert_text(scene, rows[i].options, whole(text), rows[i].outcome);
		assert_in_range(scene->effort, 1, 2 * TP_MAX_EFFORT);
		free(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(each_keyword_tells_two_texts_apart),
		SCENE_TEST(no_start_of_a_text_is_judged_otherwise_than_the_whole),
		SCENE_TEST(an_open_text_is_decided_as_soon_as_it_can_be),
		SCENE_TEST(places_count_the_bytes_that_are_gone),
		SCENE_TEST(work_on_a_text_is_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
