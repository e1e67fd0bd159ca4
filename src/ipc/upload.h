/* How a client hands turnpiked a file that is too large for a request. The daemon makes an empty
 * file, DIR/uploads/TICKET, which anyone may write who knows its random name. The client fills it
 * and names the ticket in a call. So the daemon never opens a path on a client's word. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct tp_upload_ticket {
	char text[33];
};

/* For the daemon. Making one also removes those that were abandoned. */
bool tp_upload_create(const char *state_dir, struct tp_upload_ticket *ticket,
		      struct tp_error *error);
/* Returns a descriptor, or -1. A ticket is good once. */
int tp_upload_take(const char *state_dir, const char *ticket, struct tp_error *error);

/* For the client. Copies `input` to its end, or until more than `limit` bytes are there. */
bool tp_upload_fill(const char *state_dir, const char *ticket, int input, size_t limit,
		    struct tp_error *error);
