/* Whether the configured CPUs exist, are near the cards, and have a core each. A CPU that fails is
 * given a replacement that would pass, so that the finding can say what to set. */
#include "cli/doctor/topology.h"

struct seating {
	struct tp_exam *exam;
	cpu_set_t near; /* The online CPUs on the cards' nodes. */
	cpu_set_t taken; /* Every thread of the cores that have been given to a poller. */
	cpu_set_t configured; /* Every thread of the cores that the configuration names. */
	struct seat {
		unsigned asked;
		const char *fault; /* NULL if the CPU may stay. */
		int cpu; /* Itself, its replacement, or -1 if there is none. */
	} seats[TP_MAX_CORES];
	size_t seat_count;
};

static const char absent[] = "is absent or offline";

static const char *fault_of(const struct seating *seating, unsigned cpu)
{
	if (!CPU_ISSET(cpu, &seating->exam->online))
		return absent;
	if (cpu == 0)
		return "is where the kernel keeps time";
	if (!CPU_ISSET(cpu, &seating->near))
		return "is on a NUMA node with none of the cards";
	return CPU_ISSET(cpu, &seating->taken) ? "shares its core with another poller" : NULL;
}

static void add_core(const struct tp_exam *exam, unsigned cpu, cpu_set_t *cpus)
{
	cpu_set_t threads = tp_threads_of(exam, cpu);

	CPU_OR(cpus, cpus, &threads);
}

static int spare_cpu(const struct seating *seating)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (!fault_of(seating, cpu) && !CPU_ISSET(cpu, &seating->configured))
			return cpu;
	return -1;
}

/* A CPU that is in both lists has one seat. */
static const struct seat *seat_of(struct seating *seating, unsigned cpu)
{
	for (size_t i = 0; i < seating->seat_count; i++)
		if (seating->seats[i].asked == cpu)
			return &seating->seats[i];

	struct seat *seat = &seating->seats[seating->seat_count++];

	seat->asked = cpu;
	seat->fault = fault_of(seating, cpu);
	seat->cpu = seat->fault ? spare_cpu(seating) : (int)cpu;
	if (seat->cpu >= 0)
		add_core(seating->exam, seat->cpu, &seating->taken);
	return seat;
}

static void check_list(struct seating *seating, const char *key, const struct tp_cpu_list *list)
{
	struct tp_exam *exam = seating->exam;
	const char *faults = "", *mended = "";
	enum tp_severity severity = TP_WARNING;

	if (list->count == 0) {
		tp_find(exam, TP_FINE, "No %s are configured, so Turnpike chooses them.", key);
		return;
	}
	for (const unsigned *cpu = list->cpus; cpu < list->cpus + list->count; cpu++) {
		const struct seat *seat = seat_of(seating, *cpu);

		if (seat->fault)
			faults = tp_phrase(exam, "%s%s CPU %u %s", faults, *faults ? ";" : "", *cpu,
					   seat->fault);
		if (seat->cpu >= 0)
			mended = tp_phrase(exam, "%s%s%d", mended, *mended ? ", " : "", seat->cpu);
		if (seat->fault == absent)
			severity = TP_ERROR;
	}
	if (!*faults) {
		tp_find(exam, TP_FINE, "The %s (%s) are near the cards, with a core each.", key,
			mended);
		return;
	}
	tp_find(exam, severity, "In %s,%s.", key, faults);
	tp_prescribe_setting(exam, tp_phrase(exam, "dataplane/%s", key),
			     *mended ? tp_phrase(exam, "[%s]", mended) : NULL);
}

void tp_check_numa(struct tp_exam *exam)
{
	cpu_set_t nodes = tp_nodes_of_cards(exam);
	struct seating seating = {.exam = exam, .near = tp_cpus_of_nodes(exam, &nodes)};

	if (CPU_COUNT(&nodes) > 1) {
		tp_find(exam, TP_WARNING,
			"The cards are on NUMA nodes %s, so packets between them cross sockets.",
			tp_cpu_ranges(exam, &nodes));
		tp_advise(exam,
			  "Put the cards that exchange the most traffic in one socket's slots.");
	}
	if (CPU_COUNT(&seating.near) == 0)
		seating.near = exam->online;
	/* The first core is never offered: the kernel and management keep it. */
	add_core(exam, 0, &seating.configured);
	for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &exam->pollers))
			add_core(exam, cpu, &seating.configured);
	check_list(&seating, "express-cpus", &exam->config->dataplane.express_cpus);
	check_list(&seating, "slow-cpus", &exam->config->dataplane.slow_cpus);
}
