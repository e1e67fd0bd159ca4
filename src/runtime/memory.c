#include "runtime/memory.h"

#include <errno.h>
#include <sys/mman.h>

#include <linux/mman.h>
#include <rte_common.h>
#include <rte_memory.h>

static size_t whole_pages(size_t size)
{
	return RTE_ALIGN_CEIL(size, RTE_PGSIZE_2M);
}

static void *map_anonymous(size_t size, int flags)
{
	void *memory = mmap(NULL, whole_pages(size), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

void *tp_memory_map(size_t size, tp_nodes nodes)
{
	(void)nodes;
	void *memory = map_anonymous(size, MAP_HUGETLB | MAP_HUGE_2MB | MAP_POPULATE);

	if (memory)
		return memory;
	memory = map_anonymous(size, 0);
	if (!memory)
		return NULL;
	madvise(memory, whole_pages(size), MADV_HUGEPAGE);
	/* Before Linux 5.14 the advice is unknown, and pages come as they are needed. */
	if (madvise(memory, size, MADV_POPULATE_WRITE) != 0 && errno != EINVAL) {
		tp_memory_unmap(memory, size);
		return NULL;
	}
	return memory;
}

void tp_memory_unmap(void *memory, size_t size)
{
	if (memory)
		munmap(memory, whole_pages(size));
}
