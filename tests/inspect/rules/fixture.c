#include "inspect/rules/fixture.h"

#include "base/heap.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *file_with(struct tp_bytes contents)
{
	static struct {
		int descriptor;
		char path[32];
	} files[4];
	static unsigned count;
	__auto_type file = &files[count++ % TP_COUNT(files)];

	if (file->path[0])
		close(file->descriptor);
	file->descriptor = memfd_create("rules", MFD_CLOEXEC);
	assert_int_equal(write(file->descriptor, contents.data, contents.size), contents.size);
	snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", file->descriptor);
	return file->path;
}

struct tp_bytes bytes_of(const char *text)
{
	return (struct tp_bytes){(const uint8_t *)text, strlen(text)};
}

struct tp_rule_book *try_book(struct tp_ips_config config, struct tp_bytes text,
			      struct tp_error *error)
{
	const char *path = file_with(text);

	config.files = (struct tp_texts){&path, 1};
	return tp_rule_book_read(&config, "/", error);
}

struct tp_rule_book *read_book(const char *text)
{
	struct tp_error error;
	struct tp_rule_book *book = try_book((struct tp_ips_config){0}, bytes_of(text), &error);

	if (!book)
		fail_msg("%s", error.text);
	return book;
}

struct tp_rule_book *load_book(const char *text)
{
	struct tp_rule_book *book = read_book(text);

	if (book->refusal_count > 0)
		fail_msg("%s is refused: %s", text, book->refusals[0].reason);
	return book;
}

struct tp_rule_book *load_options(const char *options)
{
	char *text = tp_format("alert ip any any -> any any (%s sid:1;)", options);
	struct tp_rule_book *book = load_book(text);

	free(text);
	return book;
}

static enum tp_presence give_text(void *context, tp_view_id view, unsigned index,
				  struct tp_text *text)
{
	struct scene *scene = context;
	enum tp_field_name field = tp_view_field(scene->book, view);

	if (scene->awaited & TP_FIELD_BIT(field))
		return TP_AWAITED;
	if (index == MOST_VALUES || !scene->values[field][index].bytes.data)
		return TP_ABSENT;
	*text = scene->values[field][index];
	if (view == field)
		return TP_PRESENT;
	assert_true(tp_view_room(scene->book, view, text->bytes.size) <= sizeof(scene->viewed));
	text->bytes.size = tp_view_apply(scene->book, view, text->bytes, scene->viewed);
	text->bytes.data = scene->viewed;
	return TP_PRESENT;
}

struct tp_address address_of(const char *text)
{
	struct tp_address address;

	assert_true(tp_address_parse(text, &address));
	return address;
}

int start_scene(void **state)
{
	struct scene *scene = *state = tp_allocate(1, sizeof(*scene));

	scene->flow = (struct tp_flow_facts){
		.ends = {address_of("10.0.0.1"), address_of("192.0.2.1"), 1024, 80},
		.transport = IPPROTO_TCP,
		.protocol = TP_PROTOCOL_HTTP,
		.is_established = true,
	};
	scene->subject = (struct tp_subject){
		.flow = &scene->flow,
		.memory = tp_rule_memory_create(1),
		.text = give_text,
		.context = scene,
	};
	scene->budget.limit = 1 << 20;
	scene->matcher = tp_matcher_create();
	return 0;
}

int end_scene(void **state)
{
	struct scene *scene = *state;

	tp_marks_clear(&scene->flow.marks, &scene->budget);
	assert_int_equal(scene->budget.used, 0);
	tp_rule_memory_destroy(scene->subject.memory);
	tp_matcher_destroy(scene->matcher);
	free(scene);
	return 0;
}

enum tp_match try_rule(struct scene *scene, const struct tp_rule_book *book, size_t index)
{
	scene->book = book;
	scene->effort = 0;
	return tp_rule_match(&book->rules[index], &scene->subject, scene->matcher, &scene->effort);
}

enum tp_match try_payload(struct scene *scene, const struct tp_rule_book *book,
			  struct tp_text payload)
{
	scene->values[TP_FIELD_PAYLOAD][0] = payload;
	return try_rule(scene, book, 0);
}

void assert_outcome(struct scene *scene, const char *options, enum tp_match expected)
{
	static const char *const names[] = {"never", "not yet", "found", "gave up"};
	struct tp_rule_book *book = load_options(options);
	enum tp_match outcome = try_rule(scene, book, 0);

	tp_rule_book_free(book);
	if (outcome != expected)
		fail_msg("%s gives \"%s\", not \"%s\"", options, names[outcome], names[expected]);
}
