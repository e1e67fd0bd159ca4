#include "inspect/protocol/http/body.h"

#include "inspect/protocol/http/form.h"

#define FILE_FIELDS (TP_FIELD_BIT(TP_FIELD_FILE) | TP_FIELD_BIT(TP_FIELD_FILE_NAME))

/* An empty body has no pieces at all. */
static void pass_content(void *context, struct tp_bytes bytes, bool is_last)
{
	struct tp_http_body *body = context;
	struct tp_draft *draft = &body->message->draft;

	body->has_begun |= bytes.size > 0;
	if (!body->has_begun || (bytes.size == 0 && !is_last))
		return;
	if (tp_http_is_request(body->message))
		tp_draft_pass_piece(draft,
				    (struct tp_piece){TP_FIELD_REQUEST_BODY, bytes, is_last});
	if (body->form)
		tp_http_form_read(body->form, bytes, is_last);
	else if (body->message->is_file)
		tp_draft_pass_piece(draft, (struct tp_piece){TP_FIELD_FILE, bytes, is_last});
}

static void add_inflater(struct tp_http_body *body)
{
	struct tp_reading *reading = body->message->draft.reading;
	struct tp_inflater *inflater =
		body->inflater_count < TP_MAX_HTTP_CODINGS
			? tp_inflater_create(reading, body->credit, body->entrance)
			: NULL;

	if (!inflater) {
		tp_reading_overflow(reading);
		return;
	}
	body->inflaters[body->inflater_count++] = inflater;
	body->entrance = tp_inflater_sink(inflater);
}

static void add_inflaters(struct tp_http_body *body, struct tp_bytes codings)
{
	for (; codings.size > 0; codings = tp_bytes_after(codings, 1))
		if (tp_text_starts_with(codings, TP_BYTES("gzip")) ||
		    tp_text_starts_with(codings, TP_BYTES("deflate")))
			add_inflater(body);
}

static void find_files(struct tp_http_body *body, tp_field_set wanted)
{
	struct tp_http_message *message = body->message;
	struct tp_bytes boundary = TP_ABSENT;

	if (!tp_http_is_request(message)) {
		message->is_file = true;
		return;
	}
	if (message->method == TP_HTTP_POST)
		boundary = tp_http_parameter(TP_HTTP_HEADER(message, "Content-Type"),
					     TP_BYTES("boundary="));
	if (boundary.size == 0)
		message->is_file =
			message->method == TP_HTTP_POST || message->method == TP_HTTP_PUT;
	else if (wanted & FILE_FIELDS)
		body->form = tp_http_form_create(message, boundary);
}

static bool is_wanted(const struct tp_http_body *body)
{
	tp_field_set wanted = body->message->draft.reading->listener->wanted_pieces;

	if (tp_http_is_request(body->message) && (wanted & TP_FIELD_BIT(TP_FIELD_REQUEST_BODY)))
		return true;
	return body->form ? wanted & FILE_FIELDS
			  : body->message->is_file && (wanted & TP_FIELD_BIT(TP_FIELD_FILE));
}

void tp_http_body_start(struct tp_http_body *body, struct tp_http_message *message,
			uint64_t *credit)
{
	*body = (struct tp_http_body){
		.message = message, .entrance = {pass_content, body}, .credit = credit};
	find_files(body, message->draft.reading->listener->wanted_pieces);
	if (!is_wanted(body)) {
		tp_http_body_clear(body);
		return;
	}
	add_inflaters(body, TP_HTTP_HEADER(message, "Content-Encoding"));
	add_inflaters(body, TP_HTTP_HEADER(message, "Transfer-Encoding"));
}

void tp_http_body_read(struct tp_http_body *body, struct tp_bytes bytes, bool is_last)
{
	if (!body->message)
		return;
	if (body->inflater_count > 0)
		*body->credit += bytes.size * TP_HTTP_INFLATION_RATIO;
	if (is_wanted(body))
		body->entrance.take(body->entrance.context, bytes, is_last);
	else
		is_last = true;
	if (is_last)
		tp_http_body_clear(body);
}

void tp_http_body_break(struct tp_http_body *body)
{
	if (body->inflater_count > 0)
		tp_http_body_read(body, TP_BYTES(""), true);
}

void tp_http_body_clear(struct tp_http_body *body)
{
	for (unsigned i = 0; i < body->inflater_count; i++)
		tp_inflater_destroy(body->inflaters[i]);
	if (body->form)
		tp_http_form_destroy(body->form);
	*body = (struct tp_http_body){0};
}
