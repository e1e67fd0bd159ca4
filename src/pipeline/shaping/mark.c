#include "pipeline/shaping/mark.h"

#include <rte_mbuf_dyn.h>

uint64_t tp_mark_flag;

bool tp_marks_register(void)
{
	int bit = rte_mbuf_dynflag_register(&(struct rte_mbuf_dynflag){.name = "turnpike_mark"});

	tp_mark_flag = bit >= 0 ? UINT64_C(1) << bit : 0;
	return bit >= 0;
}
