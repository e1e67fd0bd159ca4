/* strongSwan's daemon, as a child of the data plane. It has two sockets to its parent and no other,
 * makes no file, and gives up root. So it can run beside any other charon. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct tp_charon {
	pid_t process;
	int keying, vici; /* The caller's to close. They do not block. */
};

bool tp_charon_start(struct tp_charon *charon, struct tp_error *error);
/* It says goodbye to its peers, and exits. */
void tp_charon_ask_to_stop(const struct tp_charon *charon);
/* Without a word to them. Close `keying` first. `end` is how it has ended. */
void tp_charon_kill(struct tp_charon *charon, struct tp_error *end);
