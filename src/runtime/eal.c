#include "runtime/eal.h"

#include "base/heap.h"
#include "runtime/shield/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_log.h>
#include <rte_memory.h>

enum {
	MAX_ARGUMENTS = 16 + TP_MAX_PORTS
};

struct arguments {
	char *words[MAX_ARGUMENTS];
	int count;
};

/* The stream is never closed, because a thread of DPDK's may be about to write to it. */
static struct {
	FILE *stream;
	char *text;
	size_t size;
} held;

void tp_eal_hold_messages(void)
{
	if (!held.stream)
		held.stream = open_memstream(&held.text, &held.size);
	rte_openlog_stream(held.stream);
}

void tp_eal_release_messages(bool show)
{
	rte_openlog_stream(stderr);
	if (show && fflush(held.stream) == 0)
		fwrite(held.text, 1, held.size, stderr);
}

const char *tp_eal_advice(void)
{
	if (held.stream && fflush(held.stream) == 0 &&
	    strstr(held.text, "Failed to load the DDP package"))
		return "net_ice needs its DDP package, as /lib/firmware/intel/ice/ddp/ice.pkg";
	return NULL;
}

static void add(struct arguments *arguments, char *word)
{
	arguments->words[arguments->count++] = word;
}

/* Asking the kernel also answers for cgroup limits and for any default page size. */
static bool hugepages_suffice(size_t size)
{
	size_t rounded = RTE_ALIGN_CEIL(size, RTE_PGSIZE_2M);
	void *trial = mmap(NULL, rounded, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);

	if (trial == MAP_FAILED)
		return false;
	/* The length to unmap must be whole pages, of a size that only the kernel knows. */
	if (munmap(trial, rounded) != 0)
		munmap(trial, RTE_ALIGN_CEIL(size, RTE_PGSIZE_1G));
	return true;
}

static char *lcores_argument(const struct tp_core_plan *plan)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	const char *separator = "--lcores=0@(";
	cpu_set_t main_cpus;

	if (plan)
		main_cpus = plan->housekeeping;
	else
		sched_getaffinity(0, sizeof(main_cpus), &main_cpus);
	for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &main_cpus)) {
			fprintf(out, "%s%u", separator, cpu);
			separator = ",";
		}
	}
	fputc(')', out);
	for (unsigned i = 0; plan && i < plan->count; i++)
		fprintf(out, ",%u@%u", i + 1, plan->cores[i].cpu);
	fclose(out);
	return text;
}

static bool add_devices(struct arguments *arguments, const struct tp_eal_needs *needs,
			struct tp_error *error)
{
	bool any_pci = false;

	for (size_t i = 0; i < needs->port_count; i++) {
		const struct tp_port_config *port = &needs->ports[i];

		for (unsigned link = 0; link < tp_port_link_count(port); link++) {
			char *device = tp_port_is_bundle(port)
					       ? tp_format("%s", port->bundle.devices[link])
					       : tp_shield_device_string(port, error);

			if (!device)
				return false;

			bool pci = tp_device_is_card(device);

			add(arguments, tp_format("--%s=%s", pci ? "allow" : "vdev", device));
			free(device);
			any_pci |= pci;
		}
	}
	if (!any_pci)
		add(arguments, tp_format("--no-pci"));
	return true;
}

/* DPDK stops at 256 bits unless told. Processors that have VBMI2 (from Ice Lake and Zen 4) no
 * longer slow their clocks much for wider code. */
static void allow_wide_vectors(struct arguments *arguments)
{
	if (__builtin_cpu_supports("avx512vbmi2"))
		add(arguments, tp_format("--force-max-simd-bitwidth=512"));
}

bool tp_eal_start(const struct tp_eal_needs *needs, struct tp_error *error)
{
	/* DPDK reorders the words and may keep pointers into them, so they are never freed. */
	static struct arguments kept;
	struct arguments *arguments = &kept;

	add(arguments, tp_format("turnpike-dp"));
	add(arguments, lcores_argument(needs->cores));
	add(arguments, tp_format("--no-telemetry"));
	add(arguments, tp_format("--log-level=*:error"));
	if (needs->cores && hugepages_suffice(needs->heap_size)) {
		add(arguments, tp_format("--in-memory"));
	} else {
		add(arguments, tp_format("--no-huge"));
		add(arguments, tp_format("--no-shconf"));
		/* Twice as much, because DPDK then gives each packet buffer a page of its own. */
		add(arguments,
		    tp_format("-m%zu", ((2 * needs->heap_size + needs->spare_size) >> 20) + 1));
	}
	allow_wide_vectors(arguments);
	if (!add_devices(arguments, needs, error))
		return false;

	struct arguments reordered = kept;

	if (!held.stream)
		rte_openlog_stream(stderr);
	/* DPDK's own threads take the CPUs of this one that no lcore has, such as pollers'
	 * siblings. */
	if (needs->cores)
		sched_setaffinity(0, sizeof(cpu_set_t), &needs->cores->housekeeping);
	if (rte_eal_init(reordered.count, reordered.words) < 0) {
		const char *cause = rte_strerror(rte_errno);

		return tp_fail(error, "DPDK did not start: %s", tp_eal_advice() ?: cause);
	}
	return true;
}
