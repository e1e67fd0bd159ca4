#include "inspect/protocol/http/start_line.h"

#include "base/heap.h"
#include "inspect/protocol/text.h"

enum tp_http_method tp_http_method_of(struct tp_bytes name)
{
	static const struct {
		struct tp_bytes name;
		enum tp_http_method method;
	} special[] = {
		{TP_WORD("GET"), TP_HTTP_OTHER_METHOD}, {TP_WORD("POST"), TP_HTTP_POST},
		{TP_WORD("HEAD"), TP_HTTP_HEAD},        {TP_WORD("PUT"), TP_HTTP_PUT},
		{TP_WORD("CONNECT"), TP_HTTP_CONNECT},
	};
	static const struct tp_bytes others[] = {
		TP_WORD("OPTIONS"),
		TP_WORD("DELETE"),
		TP_WORD("PATCH"),
		TP_WORD("TRACE"),
		TP_WORD("PROPFIND"),
		TP_WORD("PROPPATCH"),
		TP_WORD("MKCOL"),
		TP_WORD("COPY"),
		TP_WORD("MOVE"),
		TP_WORD("LOCK"),
		TP_WORD("UNLOCK"),
		TP_WORD("CHECKIN"),
		TP_WORD("CHECKOUT"),
		TP_WORD("UNCHECKOUT"),
		TP_WORD("UPDATE"),
		TP_WORD("LABEL"),
		TP_WORD("REPORT"),
		TP_WORD("MERGE"),
		TP_WORD("MKACTIVITY"),
		TP_WORD("MKWORKSPACE"),
		TP_WORD("VERSION-CONTROL"),
		TP_WORD("BASELINE-CONTROL"),
	};

	for (size_t i = 0; i < TP_COUNT(special); i++)
		if (tp_text_is(name, special[i].name))
			return special[i].method;
	for (size_t i = 0; i < TP_COUNT(others); i++)
		if (tp_text_is(name, others[i]))
			return TP_HTTP_OTHER_METHOD;
	return TP_HTTP_UNKNOWN_METHOD;
}

static bool is_of_word(uint8_t byte)
{
	return !tp_text_is_space(byte);
}

/* Takes the white space after it too. */
static struct tp_bytes take_word(struct tp_bytes *line, size_t size)
{
	struct tp_bytes word = tp_bytes_first(*line, size);

	*line = tp_text_trim_start(tp_bytes_after(*line, size), tp_text_is_space);
	return word.size > 0 ? word : TP_ABSENT;
}

static struct tp_http_words split(struct tp_bytes line, bool has_target)
{
	struct tp_http_words words;

	line = tp_text_trim_start(line, tp_text_is_space);
	words.first = take_word(&line, tp_text_span(line, is_of_word));

	/* A target may hold a tab, unless no space is left to end it. */
	size_t size = has_target ? tp_text_find(line, ' ') : line.size;

	words.second = take_word(&line, size < line.size ? size : tp_text_span(line, is_of_word));
	words.rest = take_word(&line, line.size);
	return words;
}

struct tp_http_words tp_http_split_request_line(struct tp_bytes line)
{
	return split(line, true);
}

struct tp_http_words tp_http_split_status_line(struct tp_bytes line)
{
	return split(line, false);
}
