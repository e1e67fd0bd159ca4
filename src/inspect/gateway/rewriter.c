#include "inspect/gateway/rewriter.h"

#include "base/number.h"

#include <stdio.h>

static void append(struct tp_rewriter *rewriter, struct tp_bytes bytes)
{
	rewriter->has_overflowed |= bytes.size > rewriter->room - rewriter->size;
	if (rewriter->has_overflowed || bytes.size == 0)
		return;
	memcpy(rewriter->out + rewriter->size, bytes.data, bytes.size);
	rewriter->size += bytes.size;
}

void tp_rewrite_part(struct tp_rewriter *rewriter, struct tp_bytes part, struct tp_bytes with)
{
	size_t kept = (size_t)(part.data - rewriter->rest.data);

	append(rewriter, tp_bytes_first(rewriter->rest, kept));
	append(rewriter, with);
	rewriter->rest = tp_bytes_after(rewriter->rest, kept + part.size);
}

static void rewrite_as_string(struct tp_rewriter *rewriter, struct tp_bytes part, const char *with)
{
	tp_rewrite_part(rewriter, part, (struct tp_bytes){(const uint8_t *)with, strlen(with)});
}

void tp_rewrite_address(struct tp_rewriter *rewriter, struct tp_bytes part, struct tp_address with)
{
	rewrite_as_string(rewriter, part, tp_address_text(with).text);
}

void tp_rewrite_number(struct tp_rewriter *rewriter, struct tp_bytes part, const char *prefix,
		       size_t with)
{
	char text[32];

	snprintf(text, sizeof(text), "%s%zu", prefix, with);
	rewrite_as_string(rewriter, part, text);
}

struct tp_bytes tp_rewriter_finish(struct tp_rewriter *rewriter)
{
	append(rewriter, rewriter->rest);
	return rewriter->has_overflowed ? TP_ABSENT
					: (struct tp_bytes){rewriter->out, rewriter->size};
}

struct tp_bytes tp_take_line(struct tp_bytes *text)
{
	struct tp_bytes line = tp_text_take_until(text, '\n');

	if (line.size > 0 && line.data[line.size - 1] == '\r')
		line.size--;
	return line;
}

struct tp_bytes tp_leading_digits(struct tp_bytes text)
{
	return tp_bytes_first(text, tp_text_span(text, tp_text_is_digit));
}

bool tp_read_decimal(struct tp_bytes text, uint32_t max, uint32_t *out)
{
	while (text.size > 1 && text.data[0] == '0')
		text = tp_bytes_after(text, 1);
	return tp_number_parse((const char *)text.data, text.size, max, out);
}

bool tp_read_host(struct tp_bytes text, struct tp_address *out)
{
	return text.size > 0 && tp_text_find(text, '\0') == text.size &&
	       tp_address_parse_part((const char *)text.data, text.size, out);
}
