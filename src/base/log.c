#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

enum {
	MESSAGE_SIZE = 2048, /* Longer messages are cut. */
	ESCAPE_LENGTH = sizeof("\\x00") - 1,
};

static void escape_controls(const char *text, char *out)
{
	for (const unsigned char *byte = (const unsigned char *)text; *byte != '\0'; byte++) {
		if (*byte < ' ' || *byte == 0x7f)
			out += snprintf(out, ESCAPE_LENGTH + 1, "\\x%02x", *byte);
		else
			*out++ = (char)*byte;
	}
	*out = '\0';
}

/* Uses no heap, so that it can report that the heap is full. */
void tp_log(const char *format, ...)
{
	char message[MESSAGE_SIZE], escaped[MESSAGE_SIZE * ESCAPE_LENGTH];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	escape_controls(message, escaped);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, escaped);
}
