#include "inspect/protocol/text.h"

void tp_write_decimal(struct tp_writer *writer, uint64_t number)
{
	size_t digits = 1;

	for (uint64_t rest = number; rest >= 10; rest /= 10)
		digits++;
	for (size_t i = digits; i > 0; i--, number /= 10)
		writer->next[i - 1] = (uint8_t)('0' + number % 10);
	writer->next += digits;
}

void tp_write_hex(struct tp_writer *writer, struct tp_bytes bytes, unsigned style)
{
	const char *digits = style & TP_HEX_UPPER ? "0123456789ABCDEF" : "0123456789abcdef";

	for (size_t i = 0; i < bytes.size; i++) {
		if (i > 0 && (style & TP_HEX_COLONS))
			tp_write_byte(writer, ':');
		tp_write_byte(writer, (uint8_t)digits[bytes.data[i] >> 4]);
		tp_write_byte(writer, (uint8_t)digits[bytes.data[i] & 0xf]);
	}
}
