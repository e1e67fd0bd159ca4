/* Counts nDPI's memory against a budget.
 *
 * nDPI does not survive every failed allocation, so none is refused: the budget is overdrawn, and
 * the caller gives up once nDPI has returned. What nDPI takes outside a loan is not counted. */
#pragma once

#include "inspect/budget.h"

/* Before the first call of nDPI. It may be repeated, also while other threads use nDPI. */
void tp_ndpi_heap_install(void);

/* Until tp_ndpi_heap_return, nDPI's memory on this thread comes from the budget and goes to it. */
void tp_ndpi_heap_lend(struct tp_budget *budget);
/* False means that the budget is overdrawn. */
bool tp_ndpi_heap_return(void);
