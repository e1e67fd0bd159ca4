#include "cli/doctor/topology.h"

cpu_set_t tp_nodes_of_cards(const struct tp_exam *exam)
{
	cpu_set_t nodes = {0};

	for (size_t i = 0; i < exam->card_count; i++)
		if (exam->cards[i].node >= 0)
			CPU_SET(exam->cards[i].node, &nodes);
	return nodes;
}

static cpu_set_t cpus_of_node(const struct tp_exam *exam, unsigned node)
{
	if (node == 0 && !tp_machine_has(exam->machine, TP_NODES))
		return exam->online;
	return tp_machine_cpus(exam->machine, TP_NODES "/node%u/cpulist", node);
}

cpu_set_t tp_nodes_of_cpus(const struct tp_exam *exam, const cpu_set_t *cpus)
{
	cpu_set_t nodes = {0};

	for (unsigned node = 0; node < CPU_SETSIZE; node++) {
		cpu_set_t local = cpus_of_node(exam, node);

		if (tp_sets_meet(&local, cpus))
			CPU_SET(node, &nodes);
	}
	return nodes;
}

cpu_set_t tp_cpus_of_nodes(const struct tp_exam *exam, const cpu_set_t *nodes)
{
	cpu_set_t cpus = {0};

	for (unsigned node = 0; node < CPU_SETSIZE; node++) {
		if (CPU_ISSET(node, nodes)) {
			cpu_set_t local = cpus_of_node(exam, node);

			CPU_OR(&cpus, &cpus, &local);
		}
	}
	return cpus;
}

cpu_set_t tp_threads_of(const struct tp_exam *exam, unsigned cpu)
{
	cpu_set_t threads =
		tp_machine_cpus(exam->machine, TP_CPUS "/cpu%u/topology/thread_siblings_list", cpu);

	CPU_SET(cpu, &threads);
	return threads;
}
