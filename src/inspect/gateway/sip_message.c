#include "inspect/gateway/sip_message.h"

#include "base/heap.h"

enum {
	LEAST_STATUS = 100,
	MOST_STATUS = 699,
};

static const struct {
	struct tp_bytes name;
	enum tp_sip_header kind;
} names[] = {
	{TP_WORD("Via"), TP_SIP_VIA},          {TP_WORD("v"), TP_SIP_VIA},
	{TP_WORD("Contact"), TP_SIP_TARGET},   {TP_WORD("m"), TP_SIP_TARGET},
	{TP_WORD("Route"), TP_SIP_TARGET},     {TP_WORD("Record-Route"), TP_SIP_TARGET},
	{TP_WORD("From"), TP_SIP_PARTY},       {TP_WORD("f"), TP_SIP_PARTY},
	{TP_WORD("To"), TP_SIP_PARTY},         {TP_WORD("t"), TP_SIP_PARTY},
	{TP_WORD("Call-ID"), TP_SIP_CALL_ID},  {TP_WORD("i"), TP_SIP_CALL_ID},
	{TP_WORD("CSeq"), TP_SIP_CSEQ},        {TP_WORD("Content-Type"), TP_SIP_CONTENT_TYPE},
	{TP_WORD("c"), TP_SIP_CONTENT_TYPE},   {TP_WORD("Content-Length"), TP_SIP_CONTENT_LENGTH},
	{TP_WORD("l"), TP_SIP_CONTENT_LENGTH},
};

static enum tp_sip_header kind_of(struct tp_bytes name)
{
	for (size_t i = 0; i < TP_COUNT(names); i++)
		if (tp_text_is(name, names[i].name))
			return names[i].kind;
	return TP_SIP_OTHER;
}

bool tp_sip_next_header(struct tp_bytes *headers, enum tp_sip_header *kind, struct tp_bytes *value)
{
	struct tp_bytes line = tp_take_line(headers);

	if (line.size == 0)
		return false;
	if (!tp_text_is_blank(line.data[0]))
		*kind = kind_of(tp_text_trim_end(tp_text_take_until(&line, ':'), tp_text_is_blank));
	*value = tp_text_trim(line, tp_text_is_blank);
	return true;
}

static bool read_start_line(struct tp_bytes line, struct tp_sip_message *out)
{
	struct tp_bytes first = tp_text_take_until(&line, ' '),
			second = tp_text_take_until(&line, ' ');

	if (tp_text_is(first, TP_BYTES("SIP/2.0")))
		return tp_read_decimal(second, MOST_STATUS, &out->status) &&
		       out->status >= LEAST_STATUS;
	out->method = first;
	out->uri = second;
	return first.size > 0 && second.size > 0 && tp_text_is(line, TP_BYTES("SIP/2.0"));
}

static bool note_header(enum tp_sip_header kind, struct tp_bytes value, struct tp_sip_message *out)
{
	if (value.size == 0)
		return true;
	if (kind == TP_SIP_CALL_ID) {
		out->call_id = value;
	} else if (kind == TP_SIP_CSEQ && out->status != 0) {
		out->method = tp_text_trim_start(tp_text_trim_start(value, tp_text_is_digit),
						 tp_text_is_blank);
	} else if (kind == TP_SIP_CONTENT_TYPE) {
		out->announces_sdp |= tp_text_is(
			tp_text_trim_end(tp_text_take_until(&value, ';'), tp_text_is_blank),
			TP_BYTES("application/sdp"));
	} else if (kind == TP_SIP_CONTENT_LENGTH) {
		bool is_first = !out->length_text.data;

		out->length_text = value;
		return is_first && tp_read_decimal(value, INT32_MAX, &out->length);
	}
	return true;
}

bool tp_sip_parse(struct tp_bytes bytes, struct tp_sip_message *out)
{
	enum tp_sip_header kind = TP_SIP_OTHER;
	struct tp_bytes value;

	*out = (struct tp_sip_message){0};
	bytes = tp_text_trim_start(bytes, tp_text_is_line_end);
	if (!read_start_line(tp_take_line(&bytes), out))
		return false;
	out->headers = bytes;
	while (tp_sip_next_header(&bytes, &kind, &value))
		if (!note_header(kind, value, out))
			return false;
	out->headers.size -= bytes.size;
	/* Without a length, a datagram's body is all the rest of it. */
	if (!out->length_text.data)
		out->length = (uint32_t)bytes.size;
	if (out->announces_sdp && out->length <= bytes.size)
		out->sdp = tp_bytes_first(bytes, out->length);
	return true;
}
