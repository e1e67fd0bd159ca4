#include "inspect/protocol/http/values.h"

static struct tp_bytes take_parameter(struct tp_bytes *list)
{
	bool is_quoted = false;
	size_t size = 0;

	for (; size < list->size && (is_quoted || list->data[size] != ';'); size++) {
		if (list->data[size] == '\\')
			size++;
		else if (list->data[size] == '"')
			is_quoted = !is_quoted;
	}

	struct tp_bytes parameter = tp_bytes_first(*list, size);

	*list = tp_bytes_after(*list, size + 1);
	return tp_text_trim(parameter, tp_text_is_space);
}

static bool is_quote(uint8_t byte)
{
	return byte == '"';
}

struct tp_bytes tp_http_parameter(struct tp_bytes value, struct tp_bytes name)
{
	while (value.size > 0) {
		struct tp_bytes parameter = take_parameter(&value);

		if (tp_text_starts_with(parameter, name))
			return tp_text_trim(tp_bytes_after(parameter, name.size), is_quote);
	}
	return TP_ABSENT;
}

static bool is_no_digit(uint8_t byte)
{
	return !tp_text_is_digit(byte);
}

bool tp_http_parse_length(struct tp_bytes value, uint64_t *length)
{
	value = tp_text_trim_start(value, is_no_digit);
	*length = 0;
	for (size_t i = 0; i < value.size && tp_text_is_digit(value.data[i]); i++) {
		if (*length > INT64_MAX / 10)
			return false;
		*length = *length * 10 + (value.data[i] - '0');
	}
	return value.size > 0;
}

bool tp_http_is_ambiguous_length(struct tp_bytes value)
{
	struct tp_bytes rest =
		tp_text_trim_start(tp_text_trim_start(value, is_no_digit), tp_text_is_digit);
	uint64_t first, second;

	return tp_http_parse_length(rest, &second) && tp_http_parse_length(value, &first) &&
	       first != second;
}
