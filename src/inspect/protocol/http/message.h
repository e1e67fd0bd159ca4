/* A request or a response, and the fields that are made from its head. */
#pragma once

#include "inspect/protocol/http/headers.h"
#include "inspect/protocol/http/start_line.h"
#include "inspect/protocol/http/uri.h"
#include "inspect/protocol/http/values.h"

#define TP_HTTP_LINE_FIELDS \
	(TP_FIELD_RANGE(TP_FIELD_HTTP_METHOD, TP_FIELD_HTTP_REQUEST_LINE) | \
	 TP_FIELD_RANGE(TP_FIELD_HTTP_STATUS_CODE, TP_FIELD_HTTP_RESPONSE_LINE) | \
	 TP_FIELD_BIT(TP_FIELD_HTTP_VERSION))
#define TP_HTTP_HEAD_FIELDS TP_FIELD_RANGE(TP_FIELD_HTTP_METHOD, TP_FIELD_HTTP_CONTENT_LENGTH)

struct tp_http_message {
	struct tp_draft draft;
	struct tp_bytes line;
	struct tp_http_headers headers;
	struct tp_bytes *header_lines; /* Made when they are first asked for. */
	/* Of the request. A response has the method and the path of the one that it answers. */
	enum tp_http_method method;
	struct tp_uri uri;
	unsigned status;
	bool is_file; /* Its whole body is one. */
	unsigned file_name_count;
	struct tp_bytes *file_names;
};

struct tp_http_message *tp_http_message_create(struct tp_reading *reading);

/* These copy what they are given. */
void tp_http_message_set_line(struct tp_http_message *message, struct tp_bytes line);
void tp_http_message_set_headers(struct tp_http_message *message, struct tp_bytes block,
				 unsigned lines);
void tp_http_message_add_file_name(struct tp_http_message *message, struct tp_bytes name);

static inline bool tp_http_is_request(const struct tp_http_message *message)
{
	return message->draft.message.direction == TP_TO_SERVER;
}

#define TP_HTTP_HEADER(message, name) tp_http_headers_find(&(message)->headers, TP_BYTES(name))
