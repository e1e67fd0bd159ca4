#include "inspect/protocol/http/message.h"

#include "inspect/protocol/limits.h"

/* The fields that are one header's value. */
static const struct tp_bytes header_names[TP_FIELD_FILE_NAME][TP_DIRECTIONS] = {
	[TP_FIELD_HTTP_USER_AGENT][TP_TO_SERVER] = TP_WORD("User-Agent"),
	[TP_FIELD_HTTP_ACCEPT][TP_TO_SERVER] = TP_WORD("Accept"),
	[TP_FIELD_HTTP_ACCEPT_ENCODING][TP_TO_SERVER] = TP_WORD("Accept-Encoding"),
	[TP_FIELD_HTTP_ACCEPT_LANGUAGE][TP_TO_SERVER] = TP_WORD("Accept-Language"),
	[TP_FIELD_HTTP_REFERER][TP_TO_SERVER] = TP_WORD("Referer"),
	[TP_FIELD_HTTP_SERVER][TP_TO_CLIENT] = TP_WORD("Server"),
	[TP_FIELD_HTTP_LOCATION][TP_TO_CLIENT] = TP_WORD("Location"),
	[TP_FIELD_HTTP_COOKIE] = {TP_WORD("Cookie"), TP_WORD("Set-Cookie")},
	[TP_FIELD_HTTP_CONNECTION] = {TP_WORD("Connection"), TP_WORD("Connection")},
	[TP_FIELD_HTTP_CONTENT_TYPE] = {TP_WORD("Content-Type"), TP_WORD("Content-Type")},
	[TP_FIELD_HTTP_CONTENT_LENGTH] = {TP_WORD("Content-Length"), TP_WORD("Content-Length")},
};

#define LINE_END TP_BYTES("\r\n")

static void write_header(struct tp_writer *writer, const struct tp_http_header *header)
{
	tp_write(writer, header->name);
	tp_write(writer, TP_BYTES(": "));
	tp_write(writer, header->value);
}

/* With room for every header on a line of its own, and for `more`. */
static bool start_writing_headers(struct tp_http_message *message, size_t more,
				  struct tp_writer *writer)
{
	const struct tp_http_headers *headers = &message->headers;

	for (unsigned i = 0; i < headers->count; i++)
		more += headers->all[i].name.size + headers->all[i].value.size + 4;
	return headers->count > 0 && tp_draft_start_writing(&message->draft, more, writer);
}

static struct tp_bytes headers_but_cookies(struct tp_http_message *message)
{
	struct tp_bytes cookie =
		header_names[TP_FIELD_HTTP_COOKIE][message->draft.message.direction];
	struct tp_writer writer;

	if (!start_writing_headers(message, 0, &writer))
		return TP_ABSENT;
	for (unsigned i = 0; i < message->headers.count; i++) {
		if (tp_text_is(message->headers.all[i].name, cookie))
			continue;
		write_header(&writer, &message->headers.all[i]);
		tp_write(&writer, LINE_END);
	}
	return writer.next > writer.start ? tp_written(&writer) : TP_ABSENT;
}

static struct tp_bytes whole_head(struct tp_http_message *message)
{
	struct tp_writer writer;
	size_t size = message->line.size + 4;

	if (!message->line.data ||
	    !(message->headers.count > 0 ? start_writing_headers(message, size, &writer)
					 : tp_draft_start_writing(&message->draft, size, &writer)))
		return TP_ABSENT;
	tp_write(&writer, message->line);
	tp_write(&writer, LINE_END);
	for (unsigned i = 0; i < message->headers.count; i++) {
		write_header(&writer, &message->headers.all[i]);
		tp_write(&writer, LINE_END);
	}
	if (message->headers.count > 0)
		tp_write(&writer, LINE_END);
	return tp_written(&writer);
}

static struct tp_bytes names_of_headers(struct tp_http_message *message)
{
	const struct tp_http_headers *headers = &message->headers;
	struct tp_writer writer;
	size_t size = 4;

	for (unsigned i = 0; i < headers->count; i++)
		size += headers->all[i].name.size + 2;
	if (headers->count == 0 || !tp_draft_start_writing(&message->draft, size, &writer))
		return TP_ABSENT;
	for (unsigned i = 0; i < headers->count; i++) {
		tp_write(&writer, LINE_END);
		tp_write(&writer, headers->all[i].name);
	}
	tp_write(&writer, TP_BYTES("\r\n\r\n"));
	return tp_written(&writer);
}

static struct tp_bytes normalised_uri(struct tp_http_message *message)
{
	struct tp_bytes target = tp_draft_value(&message->draft, TP_FIELD_HTTP_RAW_URI);
	struct tp_writer writer;

	if (!target.data || !tp_draft_start_writing(&message->draft, target.size, &writer))
		return TP_ABSENT;
	tp_uri_write(&writer, &message->uri);
	return tp_written(&writer);
}

/* A host in the target overrules the header, as it does for a server. */
static struct tp_bytes raw_host(struct tp_http_message *message)
{
	struct tp_writer writer;

	if (!tp_http_is_request(message))
		return TP_ABSENT;
	if (!message->uri.host.data)
		return TP_HTTP_HEADER(message, "Host");
	if (!tp_draft_start_writing(&message->draft, message->uri.host.size, &writer))
		return TP_ABSENT;
	tp_uri_write_host(&writer, message->uri.host);
	return tp_written(&writer);
}

static struct tp_bytes normalised_host(struct tp_http_message *message)
{
	struct tp_bytes host = tp_draft_value(&message->draft, TP_FIELD_HTTP_RAW_HOST);
	struct tp_writer writer;

	if (message->uri.host.data)
		return host;
	host = tp_uri_host_of(host);
	if (!host.data || !tp_draft_start_writing(&message->draft, host.size, &writer))
		return TP_ABSENT;
	for (size_t i = 0; i < host.size; i++)
		tp_write_byte(&writer, tp_text_lower(host.data[i]));
	return tp_written(&writer);
}

static struct tp_bytes derive(struct tp_draft *draft, enum tp_field_name field)
{
	static struct tp_bytes (*const makers[TP_FIELD_FILE_NAME])(struct tp_http_message *) = {
		[TP_FIELD_HTTP_URI] = normalised_uri,
		[TP_FIELD_HTTP_HOST] = normalised_host,
		[TP_FIELD_HTTP_RAW_HOST] = raw_host,
		[TP_FIELD_HTTP_START] = whole_head,
		[TP_FIELD_HTTP_HEADERS] = headers_but_cookies,
		[TP_FIELD_HTTP_HEADER_NAMES] = names_of_headers,
	};
	struct tp_http_message *message = (struct tp_http_message *)draft;
	struct tp_bytes name = header_names[field][draft->message.direction];

	if (name.data)
		return tp_http_headers_find(&message->headers, name);
	return makers[field] ? makers[field](message) : TP_ABSENT;
}

static struct tp_bytes header_line(struct tp_http_message *message, unsigned index)
{
	unsigned count = message->headers.count;
	struct tp_writer writer;

	if (index < count && !message->header_lines && start_writing_headers(message, 0, &writer)) {
		message->header_lines =
			tp_draft_allocate(&message->draft, count * sizeof(*message->header_lines));
		for (unsigned i = 0; i < count && message->header_lines; i++) {
			writer.start = writer.next;
			write_header(&writer, &message->headers.all[i]);
			message->header_lines[i] = tp_written(&writer);
		}
	}
	return index < count && message->header_lines ? message->header_lines[index] : TP_ABSENT;
}

/* A body is named by its response, or else after the path that was asked for. */
static void name_body(struct tp_http_message *message)
{
	struct tp_bytes name = TP_ABSENT;
	struct tp_writer writer;

	if (!tp_http_is_request(message))
		name = tp_http_parameter(TP_HTTP_HEADER(message, "Content-Disposition"),
					 TP_BYTES("filename="));
	if (!name.data && message->uri.path.data &&
	    tp_draft_start_writing(&message->draft, message->uri.path.size, &writer)) {
		tp_uri_write_path(&writer, message->uri.path);
		name = tp_written(&writer);
	}
	if (name.data)
		tp_http_message_add_file_name(message, name);
}

static struct tp_bytes item(struct tp_draft *draft, enum tp_field_name field, unsigned index)
{
	struct tp_http_message *message = (struct tp_http_message *)draft;

	if (field == TP_FIELD_HTTP_EACH_HEADER)
		return header_line(message, index);
	if (message->is_file && message->file_name_count == 0)
		name_body(message);
	return index < message->file_name_count ? message->file_names[index] : TP_ABSENT;
}

struct tp_http_message *tp_http_message_create(struct tp_reading *reading)
{
	static const struct tp_draft_kind kind = {
		.protocol = TP_PROTOCOL_HTTP,
		.fields = TP_HTTP_HEAD_FIELDS | TP_FIELD_BIT(TP_FIELD_FILE_NAME),
		.size = sizeof(struct tp_http_message),
		.usual_room = 3072 - sizeof(struct tp_http_message),
		.derive = derive,
		.item = item,
	};

	return tp_draft_create(&kind, reading);
}

static void read_request_line(struct tp_http_message *message)
{
	struct tp_http_words words = tp_http_split_request_line(message->line);

	tp_draft_set(&message->draft, TP_FIELD_HTTP_REQUEST_LINE, message->line);
	tp_draft_set(&message->draft, TP_FIELD_HTTP_METHOD, words.first);
	tp_draft_set(&message->draft, TP_FIELD_HTTP_RAW_URI, words.second);
	tp_draft_set(&message->draft, TP_FIELD_HTTP_VERSION, words.rest);
	message->method = tp_http_method_of(words.first);
	if (message->method == TP_HTTP_CONNECT)
		message->uri.host = tp_uri_host_of(words.second);
	else
		message->uri = tp_uri_split(words.second);
}

static void read_status_line(struct tp_http_message *message)
{
	struct tp_http_words words = tp_http_split_status_line(message->line);
	uint64_t status;

	tp_draft_set(&message->draft, TP_FIELD_HTTP_RESPONSE_LINE, message->line);
	tp_draft_set(&message->draft, TP_FIELD_HTTP_VERSION, words.first);
	tp_draft_set(&message->draft, TP_FIELD_HTTP_STATUS_CODE, words.second);
	tp_draft_set(&message->draft, TP_FIELD_HTTP_STATUS_MESSAGE, words.rest);
	if (tp_http_parse_length(words.second, &status) && status < 1000)
		message->status = (unsigned)status;
}

void tp_http_message_set_line(struct tp_http_message *message, struct tp_bytes line)
{
	message->line = tp_draft_copy(&message->draft, tp_text_trim_end(line, tp_text_is_line_end));
	if (tp_http_is_request(message))
		read_request_line(message);
	else
		read_status_line(message);
}

void tp_http_message_set_headers(struct tp_http_message *message, struct tp_bytes block,
				 unsigned lines)
{
	if (block.size == 0)
		return;
	block = tp_draft_copy(&message->draft, block);
	tp_draft_set(&message->draft, TP_FIELD_HTTP_RAW_HEADERS, block);
	tp_http_headers_read(&message->headers, &message->draft, block, lines);
}

void tp_http_message_add_file_name(struct tp_http_message *message, struct tp_bytes name)
{
	unsigned count = message->file_name_count;

	if (count == TP_MAX_HTTP_FILE_NAMES) {
		tp_reading_overflow(message->draft.reading);
		return;
	}
	/* The list doubles whenever its length is a power of two. */
	if ((count & (count - 1)) == 0) {
		struct tp_bytes *names =
			tp_draft_allocate(&message->draft, (2 * count + 1) * sizeof(*names));

		if (!names)
			return;
		for (unsigned i = 0; i < count; i++)
			names[i] = message->file_names[i];
		message->file_names = names;
	}
	message->file_names[message->file_name_count++] =
		tp_draft_copy(&message->draft, tp_bytes_first(name, TP_MAX_FILE_NAME_BYTES));
}
