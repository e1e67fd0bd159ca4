/* Copies address lists into the kernel, as a table for the XDP program.
 *
 * Ownership: a table is a file descriptor, which the caller closes. The kernel keeps the table for
 * as long as some shield has it too, so ports can share one. */
#pragma once

#include "base/address_list.h"
#include "config/model.h"

enum {
	TP_NO_TABLE = -1
};

/* Each returns TP_NO_TABLE, with errno set, if the kernel refuses. */
int tp_shield_table_of_list(const struct tp_address_list *list);
int tp_shield_table_of_management(const struct tp_xdp_management *management);
