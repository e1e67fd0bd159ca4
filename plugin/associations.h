/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the plugin remembers of the SAs that it has handed over: their use, and when they are due.
 * It holds no keys. Any thread may call; one lock guards it all, and is never held into charon. */
#pragma once

#include "channel.h"

/* `name` is a header with `connection`, `spi` and `direction`. */

void tp_associations_start(void);
void tp_associations_stop(void);

/* Has charon told when it is to be rekeyed, and when its life is over. */
void tp_associations_add(const struct tp_keying_header *name, host_t *destination,
			 const lifetime_cfg_t *lifetime);
void tp_associations_move(const struct tp_keying_header *name, host_t *destination);
/* False if there is none such. */
bool tp_associations_remove(const struct tp_keying_header *name);

struct tp_use {
	uint64_t packets, bytes;
	time_t last; /* As time_monotonic has it, or 0. */
};

bool tp_associations_get_use(const struct tp_keying_header *name, struct tp_use *use);
/* For TP_KEYING_USED. */
void tp_associations_note_use(const struct tp_keying_header *report);
/* Ends its life early. */
void tp_associations_give_up(const struct tp_keying_header *name);
