/* What Junos does to a configuration before it commits it: leaves out what is inactive, and fills
 * in what groups and ranges of interfaces hand down. */
#pragma once

#include "junos/syntax/tree.h"

void tp_srx_inherit(struct tp_srx_file *file);
/* Adds all that is below `from` to `to`. */
void tp_srx_copy(struct tp_srx_file *file, const struct tp_srx_node *from, struct tp_srx_node *to);
