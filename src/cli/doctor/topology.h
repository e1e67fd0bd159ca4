/* Which CPUs share a NUMA node or a core. A kernel without NUMA has node 0 alone. */
#pragma once

#include "cli/doctor/exam.h"

#define TP_CPUS "/sys/devices/system/cpu"
#define TP_NODES "/sys/devices/system/node"

/* Sets of nodes are cpu_set_t too, because the kernel lists both alike. */
cpu_set_t tp_nodes_of_cards(const struct tp_exam *exam);
cpu_set_t tp_nodes_of_cpus(const struct tp_exam *exam, const cpu_set_t *cpus);
cpu_set_t tp_cpus_of_nodes(const struct tp_exam *exam, const cpu_set_t *nodes);
/* The threads of a CPU's core, itself among them. */
cpu_set_t tp_threads_of(const struct tp_exam *exam, unsigned cpu);

static inline bool tp_sets_meet(const cpu_set_t *a, const cpu_set_t *b)
{
	cpu_set_t both;

	CPU_AND(&both, a, b);
	return CPU_COUNT(&both) > 0;
}

static inline cpu_set_t tp_set_without(const cpu_set_t *set, const cpu_set_t *unwanted)
{
	cpu_set_t rest;

	CPU_XOR(&rest, set, unwanted);
	CPU_AND(&rest, &rest, set);
	return rest;
}
