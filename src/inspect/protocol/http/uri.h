/* Takes a request's target apart, and undoes the many ways to spell it. No result is longer than
 * what it was made from. */
#pragma once

#include "inspect/protocol/text.h"

/* As they were written. Those that the target lacks are absent. */
struct tp_uri {
	struct tp_bytes host, path, query, fragment;
};

struct tp_uri tp_uri_split(struct tp_bytes target);
/* Without the port. Absent if there is none. */
struct tp_bytes tp_uri_host_of(struct tp_bytes authority);

/* With no escapes, no backslashes, no runs of slashes and no segments of dots. */
void tp_uri_write_path(struct tp_writer *writer, struct tp_bytes path);
/* The path, and then the query and the fragment with no escapes. */
void tp_uri_write(struct tp_writer *writer, const struct tp_uri *uri);
/* In lower case, with no escapes and no dots at the end. */
void tp_uri_write_host(struct tp_writer *writer, struct tp_bytes host);
