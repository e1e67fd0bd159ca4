/* Text for people to read. What comes from a configuration or a packet is escaped on its way out,
 * so that it can neither drive the terminal nor forge a line. */
#pragma once

#include <stdbool.h>

/* Prints one line, escaped, on standard output. */
void tp_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The caller frees what these two return. `words` ends with NULL, and gets spaces between. */
char *tp_escape_controls(const char *text);
char *tp_join(const char *const *words);

struct tp_endpoint_text {
	char text[64];
};

struct tp_endpoint_text tp_endpoint_text(const char *address, bool has_port, long long port);

static inline const char *tp_plural(long long count)
{
	return count == 1 ? "" : "s";
}
