/* The machine as the planner sees it: its CPUs, and where the ports are plugged in. It is plain
 * data, read from sysfs before DPDK starts, so a test can make one up. */
#pragma once

#include "config/model.h"

#include <sched.h>

enum {
	TP_MAX_NODES = 64
};

struct tp_cpu_place {
	uint16_t core; /* Equal for the threads of one physical core. */
	uint8_t node;
};

struct tp_port_place {
	bool is_card; /* On the PCI bus, and not a virtual port. */
	bool has_node;
	uint8_t node;
	uint8_t further_links; /* That carry traffic beside the first. */
};

struct tp_topology {
	cpu_set_t online, isolated;
	cpu_set_t allowed; /* Those from which to choose what the configuration leaves open. */
	struct tp_cpu_place cpus[CPU_SETSIZE];
	struct tp_port_place ports[TP_MAX_PORTS]; /* Indexed like the configuration's. */
	unsigned port_count;
};

/* Whether a device string starts with a PCI address. */
bool tp_device_is_card(const char *device);

/* Reads the tree at `sysfs`, and allows every CPU. Where the tree is silent, a CPU is a core of its
 * own on node 0, and a port has no node. */
void tp_topology_read(struct tp_topology *topology, const char *sysfs,
		      const struct tp_config *config);

/* Allows the CPUs of a process's affinity. The kernel leaves isolated CPUs out of every affinity
 * unasked, so one that lacks only those is no limit, and allows all that are `permitted`. */
void tp_topology_allow(struct tp_topology *topology, const cpu_set_t *affinity,
		       const cpu_set_t *permitted);

/* Both of those, for this machine and this thread. */
void tp_topology_discover(struct tp_topology *topology, const struct tp_config *config);

/* Takes the members of `others` out of `set`. */
static inline void tp_cpus_remove(cpu_set_t *set, const cpu_set_t *others)
{
	cpu_set_t common;

	CPU_AND(&common, set, others);
	CPU_XOR(set, set, &common);
}
