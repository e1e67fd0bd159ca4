/* The items that lists of addresses and ports are made of. Each is added to `set`. */
#pragma once

#include "base/error.h"
#include "base/range_set.h"

/* An address, FIRST-LAST, or a network with a length or a mask. */
bool tp_add_address_item(struct tp_address_set *set, char *text, struct tp_error *error);
/* A port, or FIRST:LAST, of which either may be left out. */
bool tp_add_port_item(struct tp_range_set *set, char *text, struct tp_error *error);
