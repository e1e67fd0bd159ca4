/* Messages between this member's housekeeping and its peer's, which the replicating thread carries.
 * One that finds no room or no link is lost, so their senders repeat them. They may hold keys. */
#pragma once

#include "base/bytes.h"

#include <rte_ring.h>

struct tp_mail_item {
	size_t size;
	uint8_t bytes[];
};

struct tp_mail {
	struct rte_ring *outgoing, *incoming;
	uint64_t connections; /* The replicating thread counts them. */
};

/* NULL means out of memory. */
struct tp_mail *tp_mail_create(void);
void tp_mail_destroy(struct tp_mail *mail);

void tp_mail_put(struct rte_ring *box, struct tp_bytes message);
/* NULL if there is none. Free it with tp_free_wiped. */
struct tp_mail_item *tp_mail_take(struct rte_ring *box);
