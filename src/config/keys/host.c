/* The keys of host services. */
#include "config/keys/vocabulary.h"

/* clang-format off */

static const struct tp_choice services[] = {{"ping", TP_HOST_PING}, {0}};

const struct tp_shape tp_host_inbound_shape = {
	.kind = TP_SHAPE_LIST, .item = CHOICE(services, NO_DEFAULT), .max = TP_UNLIMITED};

const struct tp_shape tp_tap_shape = {
	.kind = TP_SHAPE_EITHER,
	.alternatives = (const struct tp_shape *const[]){BOOLEAN(false), ANY_TEXT, NULL},
};

const struct tp_field tp_host_keys[] = {
	{0},
};
