#include "cli/text.h"

#include "base/heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Also the C1 controls, U+0080 to U+009F, which some terminals obey. */
char *tp_escape_controls(const char *text)
{
	char *escaped = tp_allocate(strlen(text) + 1, sizeof("\\x00"));
	char *end = escaped;

	for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
		if (byte[0] == 0xc2 && byte[1] >= 0x80 && byte[1] <= 0x9f)
			end += sprintf(end, "\\x%02x", *++byte);
		else if (*byte < ' ' || *byte == 0x7f)
			end += sprintf(end, "\\x%02x", *byte);
		else
			*end++ = (char)*byte;
	}
	return escaped;
}

void tp_say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = tp_format_list(format, arguments);
	va_end(arguments);

	char *line = tp_escape_controls(text);

	puts(line);
	free(line);
	free(text);
}

char *tp_join(const char *const *words)
{
	size_t size = 1;

	for (size_t i = 0; words[i]; i++)
		size += strlen(words[i]) + 1;

	char *joined = tp_allocate(size, 1), *end = joined;

	for (size_t i = 0; words[i]; i++)
		end += sprintf(end, "%s%s", i > 0 ? " " : "", words[i]);
	return joined;
}

struct tp_endpoint_text tp_endpoint_text(const char *address, bool has_port, long long port)
{
	struct tp_endpoint_text out;

	if (!has_port)
		snprintf(out.text, sizeof(out.text), "%s", address);
	else if (strchr(address, ':'))
		snprintf(out.text, sizeof(out.text), "[%s]:%lld", address, port);
	else
		snprintf(out.text, sizeof(out.text), "%s:%lld", address, port);
	return out;
}
