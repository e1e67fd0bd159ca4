/* The verdict on a statement that no translator has read, by where it stands. */
#pragma once

#include "junos/syntax/tree.h"

struct tp_srx_verdict tp_srx_leftover(const struct tp_srx_node *node);
