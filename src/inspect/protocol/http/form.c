#include "inspect/protocol/http/form.h"

#include "inspect/protocol/limits.h"

#define BEFORE_BOUNDARY TP_BYTES("\r\n--")

enum {
	/* Places in the delimiter. Servers do without the carriage return. */
	AT_RETURN,
	AT_LINE_FEED,
	AT_DASHES,
};

struct tp_http_form {
	struct tp_http_message *message;
	bool is_in_head, is_in_file;
	struct tp_http_scan scan;
	struct tp_buffer head;
	/* The last bytes were this stretch of the delimiter, and have not been passed on. */
	size_t held_start, held_end;
	struct tp_bytes delimiter;
};

static void start_content(struct tp_http_form *form)
{
	form->is_in_head = false;
	form->held_start = form->held_end = AT_DASHES;
	tp_buffer_clear(&form->head, form->message->draft.reading->budget);
}

struct tp_http_form *tp_http_form_create(struct tp_http_message *message, struct tp_bytes boundary)
{
	struct tp_http_form *form = tp_draft_allocate(&message->draft, sizeof(*form));
	struct tp_writer writer;

	if (!form || boundary.size > TP_MAX_HTTP_BOUNDARY_BYTES ||
	    !tp_draft_start_writing(&message->draft, BEFORE_BOUNDARY.size + boundary.size,
				    &writer)) {
		tp_reading_overflow(message->draft.reading);
		return NULL;
	}
	tp_write(&writer, BEFORE_BOUNDARY);
	tp_write(&writer, tp_text_take_until(&boundary, '\r'));
	*form = (struct tp_http_form){.message = message, .delimiter = tp_written(&writer)};
	start_content(form);
	return form;
}

void tp_http_form_destroy(struct tp_http_form *form)
{
	tp_buffer_clear(&form->head, form->message->draft.reading->budget);
}

static void pass_content(struct tp_http_form *form, struct tp_bytes bytes, bool is_last)
{
	if (form->is_in_file && (bytes.size > 0 || is_last))
		tp_draft_pass_piece(&form->message->draft,
				    (struct tp_piece){TP_FIELD_FILE, bytes, is_last});
	form->is_in_file &= !is_last;
}

static void release_held(struct tp_http_form *form, bool is_last)
{
	struct tp_bytes held = tp_bytes_first(form->delimiter, form->held_end);

	pass_content(form, tp_bytes_after(held, form->held_start), is_last);
	form->held_start = form->held_end = 0;
}

/* Whether the bytes go on as the delimiter does from `place`, for as long as both last. */
static bool follows_delimiter(const struct tp_http_form *form, size_t place, struct tp_bytes bytes)
{
	struct tp_bytes expected =
		tp_bytes_first(tp_bytes_after(form->delimiter, place), bytes.size);

	return memcmp(bytes.data, expected.data, expected.size) == 0;
}

/* These return how many bytes they have used. */
static size_t hold_delimiter(struct tp_http_form *form, struct tp_bytes bytes)
{
	size_t size = tp_bytes_first(bytes, form->delimiter.size - form->held_end).size;

	form->held_end += size;
	if (form->held_end == form->delimiter.size) {
		pass_content(form, TP_BYTES(""), true);
		form->is_in_head = true;
		form->scan = (struct tp_http_scan){.place = TP_HTTP_IN_LINE};
	}
	return size;
}

static size_t read_content(struct tp_http_form *form, struct tp_bytes bytes)
{
	if (form->held_end > 0 && follows_delimiter(form, form->held_end, bytes))
		return hold_delimiter(form, bytes);
	release_held(form, false);

	size_t end = tp_text_find(bytes, '\n');

	while (end < bytes.size &&
	       !follows_delimiter(form, AT_LINE_FEED, tp_bytes_after(bytes, end)))
		end += 1 + tp_text_find(tp_bytes_after(bytes, end + 1), '\n');

	bool has_return = end > 0 && bytes.data[end - 1] == '\r';

	pass_content(form, tp_bytes_first(bytes, end - has_return), false);
	if (has_return || end < bytes.size) {
		form->held_start = has_return ? AT_RETURN : AT_LINE_FEED;
		form->held_end = AT_LINE_FEED;
	}
	return end;
}

static struct tp_bytes file_name_in(struct tp_bytes head)
{
	const struct tp_bytes header = TP_BYTES("Content-Disposition:");

	while (head.size > 0) {
		struct tp_bytes line = tp_text_take_until(&head, '\n');

		/* An indented line may continue that header. */
		if (tp_text_starts_with(line, header))
			line = tp_bytes_after(line, header.size);
		else if (tp_text_span(line, tp_text_is_blank) == 0)
			continue;

		struct tp_bytes name = tp_http_parameter(line, TP_BYTES("filename="));

		if (name.data)
			return name;
	}
	return TP_ABSENT;
}

/* The head starts with the rest of the boundary's line. After the last part, that is two dashes. */
static size_t read_head(struct tp_http_form *form, struct tp_bytes bytes)
{
	struct tp_reading *reading = form->message->draft.reading;

	if (form->head.size == 0 && bytes.data[0] == '-') {
		start_content(form);
		return 1;
	}

	struct tp_bytes head,
		part = tp_bytes_first(bytes, TP_MAX_HTTP_HEAD_BYTES - form->head.size);

	part.size = tp_http_scan_headers(&form->scan, part);

	bool is_whole = form->scan.place == TP_HTTP_AT_BLOCK_END;

	if (!tp_reading_gather(reading, &form->head, part, is_whole, &head) ||
	    (!is_whole && head.size == TP_MAX_HTTP_HEAD_BYTES))
		tp_reading_overflow(reading);
	else if (!is_whole)
		return part.size;

	struct tp_bytes name = file_name_in(head);

	form->is_in_file = name.data != NULL;
	if (form->is_in_file)
		tp_http_message_add_file_name(form->message, name);
	start_content(form);
	return part.size;
}

void tp_http_form_read(struct tp_http_form *form, struct tp_bytes bytes, bool is_last)
{
	while (bytes.size > 0)
		bytes = tp_bytes_after(bytes, form->is_in_head ? read_head(form, bytes)
							       : read_content(form, bytes));
	if (is_last)
		release_held(form, true);
}
