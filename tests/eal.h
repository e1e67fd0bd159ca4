/* Starts DPDK for a test program, without root or hugepages. Give it to cmocka as a group's setup.
 */
#pragma once

#include "runtime/eal.h"

#include <stdio.h>

static inline int start_eal(void **state)
{
	struct tp_error error;

	(void)state;
	if (tp_eal_start(&(struct tp_eal_needs){.heap_size = 512 << 20}, &error))
		return 0;
	fprintf(stderr, "%s\n", error.text);
	return -1;
}
