/* The first line of a request or a response. */
#pragma once

#include "base/bytes.h"

#include <stdbool.h>

enum tp_http_method {
	TP_HTTP_UNKNOWN_METHOD,
	TP_HTTP_OTHER_METHOD, /* A known one that changes nothing in how messages are read. */
	TP_HTTP_HEAD,
	TP_HTTP_CONNECT,
	TP_HTTP_POST,
	TP_HTTP_PUT,
};

enum tp_http_method tp_http_method_of(struct tp_bytes name);

/* Method, target and version; or version, code and reason. The last is all the rest of the line.
 * Those that the line lacks are absent. */
struct tp_http_words {
	struct tp_bytes first, second, rest;
};

struct tp_http_words tp_http_split_request_line(struct tp_bytes line);
struct tp_http_words tp_http_split_status_line(struct tp_bytes line);
