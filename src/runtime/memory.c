#include "runtime/memory.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/mman.h>

#include <linux/mman.h>
#include <numaif.h>
#include <rte_common.h>
#include <rte_memory.h>

static size_t whole_pages(size_t size)
{
	return RTE_ALIGN_CEIL(size, RTE_PGSIZE_2M);
}

/* Neither policy is strict: the kernel turns to other nodes when these have no pages left. Nor does
 * a refusal matter, as from a kernel without NUMA. */
static void prefer_nodes(void *memory, size_t size, tp_nodes nodes)
{
	unsigned long mask = nodes;
	int policy = __builtin_popcountl(mask) > 1 ? MPOL_INTERLEAVE : MPOL_PREFERRED;

	if (nodes != 0) /* The kernel reads one bit fewer than it is told. */
		mbind(memory, size, policy, &mask, sizeof(mask) * CHAR_BIT + 1, 0);
}

static bool fault_in(char *memory, size_t size)
{
	if (madvise(memory, size, MADV_POPULATE_WRITE) == 0)
		return true;
	if (errno != EINVAL)
		return false;
	/* Before Linux 5.14 the advice is unknown. */
	for (size_t offset = 0; offset < size; offset += RTE_PGSIZE_4K)
		((volatile char *)memory)[offset] = 0;
	return true;
}

static void *map_anonymous(size_t size, tp_nodes nodes, int flags)
{
	void *memory = mmap(NULL, whole_pages(size), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	prefer_nodes(memory, whole_pages(size), nodes);
	if (!(flags & MAP_HUGETLB))
		madvise(memory, whole_pages(size), MADV_HUGEPAGE);
	if (fault_in(memory, size))
		return memory;
	tp_memory_unmap(memory, size);
	return NULL;
}

void *tp_memory_map(size_t size, tp_nodes nodes)
{
	return map_anonymous(size, nodes, MAP_HUGETLB | MAP_HUGE_2MB)
		       ?: map_anonymous(size, nodes, 0);
}

void tp_memory_unmap(void *memory, size_t size)
{
	if (memory)
		munmap(memory, whole_pages(size));
}
