/* The console's pages and scripts. They hold nothing of the firewall's, so anyone may have them. */
#pragma once

#include <event2/http.h>
#include <stdbool.h>

struct tp_embedded_file {
	const char *path; /* NULL ends the table. */
	const unsigned char *bytes;
	size_t size;
};

extern const struct tp_embedded_file tp_embedded_files[];

/* False, and no answer, if there is no such file. */
bool tp_console_serve_file(struct evhttp_request *request, const char *path);
