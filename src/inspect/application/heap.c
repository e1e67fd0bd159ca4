#include "inspect/application/heap.h"

#include <ndpi_api.h>
#include <pthread.h>
#include <stdlib.h>

/* nDPI's hooks take no context. */
static _Thread_local struct {
	struct tp_budget *budget;
	size_t limit;
} loan;

static void *take(size_t size)
{
	return loan.budget ? tp_budget_allocate(loan.budget, size) : malloc(size);
}

static void give_back(void *block)
{
	if (loan.budget)
		tp_budget_free(loan.budget, block);
	else
		free(block);
}

static void set_hooks(void)
{
	set_ndpi_malloc(take);
	set_ndpi_free(give_back);
}

void tp_ndpi_heap_install(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_hooks);
}

void tp_ndpi_heap_lend(struct tp_budget *budget)
{
	loan.budget = budget;
	loan.limit = budget->limit;
	budget->limit = SIZE_MAX;
}

bool tp_ndpi_heap_return(void)
{
	struct tp_budget *budget = loan.budget;

	budget->limit = loan.limit;
	loan.budget = NULL;
	return budget->used <= budget->limit;
}
