/* Whether the kernel leaves the polling CPUs alone, and at full speed. */
#include "cli/doctor/topology.h"

#include <string.h>

static void report_disturbance(struct tp_exam *exam, const char *disturbance,
			       const cpu_set_t *disturbed, const cpu_set_t *pollers)
{
	const char *cpus = tp_cpu_ranges(exam, pollers);

	tp_find(exam, TP_WARNING, "%s the polling CPUs %s.", disturbance,
		tp_cpu_ranges(exam, disturbed));
	tp_prescribe_boot(exam, "isolation",
			  tp_phrase(exam,
				    "isolcpus=managed_irq,domain,%s nohz_full=%s rcu_nocbs=%s",
				    cpus, cpus, cpus));
}

void tp_check_isolation(struct tp_exam *exam)
{
	cpu_set_t isolated = tp_machine_cpus(exam->machine, TP_CPUS "/isolated");
	cpu_set_t tickless = tp_machine_cpus(exam->machine, TP_CPUS "/nohz_full");
	cpu_set_t pollers = exam->pollers;

	/* The host must keep one CPU. Polling on this one is a finding of its own. */
	CPU_CLR(0, &pollers);

	cpu_set_t shared = tp_set_without(&pollers, &isolated);
	cpu_set_t ticking = tp_set_without(&pollers, &tickless);

	if (CPU_COUNT(&pollers) == 0) {
		tp_find(exam, TP_NOTE, "No CPU that could be isolated is configured.");
		tp_advise(exam,
			  "For the least jitter, copy the CPUs from `turnpike show cores` into "
			  "express-cpus and slow-cpus, and check again.");
	} else if (CPU_COUNT(&shared) > 0) {
		report_disturbance(exam, "Other programs may run on", &shared, &pollers);
	} else if (CPU_COUNT(&ticking) > 0) {
		report_disturbance(exam, "The timer's tick interrupts", &ticking, &pollers);
	} else {
		tp_find(exam, TP_FINE, "The polling CPUs %s are isolated, and have no tick.",
			tp_cpu_ranges(exam, &pollers));
	}
}

void tp_check_governor(struct tp_exam *exam)
{
	const struct tp_dataplane_config *config = &exam->config->dataplane;
	bool any_may_poll = config->express_cpus.count == 0 || config->slow_cpus.count == 0;
	const cpu_set_t *cpus = any_may_poll ? &exam->online : &exam->pollers;
	cpu_set_t fast = {0}, scaled = {0};

	for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;

		const char *governor = tp_machine_text(
			exam->machine, TP_CPUS "/cpu%u/cpufreq/scaling_governor", cpu);

		if (*governor)
			CPU_SET(cpu, strcmp(governor, "performance") == 0 ? &fast : &scaled);
	}
	if (CPU_COUNT(&scaled) > 0) {
		tp_find(exam, TP_WARNING, "CPUs %s do not have the performance governor.",
			tp_cpu_ranges(exam, &scaled));
		tp_advise(exam, "To keep it, boot with cpufreq.default_governor=performance.");
		tp_prescribe(exam, "echo performance | sudo tee " TP_CPUS
				   "/cpu[0-9]*/cpufreq/scaling_governor");
	} else if (CPU_COUNT(&fast) > 0) {
		tp_find(exam, TP_FINE, "CPUs %s have the performance governor.",
			tp_cpu_ranges(exam, &fast));
	} else {
		tp_find(exam, TP_NOTE, "The BIOS or a hypervisor sets the CPUs' speed, not Linux.");
	}
}
