/* Tells the data plane that a stored list has changed. What it cannot deliver now it
 * delivers once the data plane forwards again, and what is refused it offers again after a
 * pause, so the two never disagree for long. */
#pragma once

#include "control/control.h"

/* The lists that are no feeds. No name of a feed begins as they do. */
#define TP_BLOCKS_LIST "/blocks.reload"
#define TP_SIGN_INS_LIST "/sign-ins.reload"

struct tp_delivery {
	bool is_applied;
	json_int_t ended; /* Sessions. */
	const char *refusal; /* Why a running data plane would not apply it, or NULL. */
};

typedef void tp_delivery_callback(const struct tp_delivery *delivery, void *context);

struct tp_courier *tp_courier_create(struct event_base *loop, struct tp_control *control);
/* No call to the data plane may be open. */
void tp_courier_destroy(struct tp_courier *courier);

/* `list` is one of those, or a feed's name. Runs `done`, if any, once and perhaps at once. */
void tp_courier_deliver(struct tp_courier *courier, const char *list, tp_delivery_callback *done,
			void *context);

/* Logs `change`, with what came of the delivery. */
void tp_delivery_log(const struct tp_delivery *delivery, const char *change);
/* Answers a call that has changed a cluster's `item` likewise. Borrows `result`, and adds to it. */
void tp_delivery_answer(const struct tp_delivery *delivery, struct tp_control *control,
			const char *item, struct tp_rpc_call *call, json_t *result);
