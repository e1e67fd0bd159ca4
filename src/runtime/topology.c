#include "runtime/topology.h"

#include "base/heap.h"
#include "base/sysfs_text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool tp_device_is_card(const char *device)
{
	struct tp_pci_name name;

	return tp_pci_name_of(device, &name);
}

/* Reads a list such as "0-3,8" from a file, and frees `path`. The set is empty if the file is
 * missing or starts with anything else, as a port's node does when it is -1. */
static cpu_set_t read_list(char *path)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t capacity = 0;
	cpu_set_t set = tp_cpu_set_parse(file && getline(&line, &capacity, file) > 0 ? line : "");

	if (file)
		fclose(file);
	free(line);
	free(path);
	return set;
}

static unsigned first_or(const cpu_set_t *set, unsigned otherwise)
{
	for (unsigned member = 0; member < CPU_SETSIZE; member++)
		if (CPU_ISSET(member, set))
			return member;
	return otherwise;
}

static void read_cpus(struct tp_topology *topology, const char *sysfs)
{
	topology->online = read_list(tp_format("%s/devices/system/cpu/online", sysfs));
	topology->isolated = read_list(tp_format("%s/devices/system/cpu/isolated", sysfs));
	if (CPU_COUNT(&topology->online) == 0)
		for (long cpu = sysconf(_SC_NPROCESSORS_CONF); cpu-- > 0;)
			CPU_SET(cpu, &topology->online);
	for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		cpu_set_t threads = {0};

		if (CPU_ISSET(cpu, &topology->online))
			threads = read_list(tp_format(
				"%s/devices/system/cpu/cpu%u/topology/thread_siblings_list", sysfs,
				cpu));
		topology->cpus[cpu].core = (uint16_t)first_or(&threads, cpu);
	}
}

static void read_nodes(struct tp_topology *topology, const char *sysfs)
{
	for (unsigned node = 0; node < TP_MAX_NODES; node++) {
		cpu_set_t cpus =
			read_list(tp_format("%s/devices/system/node/node%u/cpulist", sysfs, node));

		for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &cpus))
				topology->cpus[cpu].node = (uint8_t)node;
	}
}

static struct tp_port_place read_device(const char *sysfs, const char *device)
{
	struct tp_pci_name name;

	if (!tp_pci_name_of(device, &name))
		return (struct tp_port_place){0};

	cpu_set_t nodes = read_list(tp_format("%s/bus/pci/devices/%s/numa_node", sysfs, name.text));
	unsigned node = first_or(&nodes, UINT_MAX);

	if (node >= TP_MAX_NODES)
		return (struct tp_port_place){.is_card = true};
	return (struct tp_port_place){.is_card = true, .has_node = true, .node = (uint8_t)node};
}

/* A bundle is a card if all its links are, and has a node if they agree. */
static struct tp_port_place read_port(const char *sysfs, const struct tp_port_config *port)
{
	struct tp_port_place place = read_device(sysfs, tp_port_link_device(port, 0));

	for (unsigned link = 1; link < tp_port_link_count(port); link++) {
		struct tp_port_place other = read_device(sysfs, tp_port_link_device(port, link));

		place.is_card &= other.is_card;
		place.has_node &= other.has_node && other.node == place.node;
		place.further_links += port->bundle.mode == TP_BUNDLE_LACP;
	}
	if (!place.has_node)
		place.node = 0;
	return place;
}

void tp_topology_read(struct tp_topology *topology, const char *sysfs,
		      const struct tp_config *config)
{
	*topology = (struct tp_topology){.port_count = (unsigned)config->port_count};
	read_cpus(topology, sysfs);
	read_nodes(topology, sysfs);
	topology->allowed = topology->online;
	for (unsigned port = 0; port < topology->port_count; port++)
		topology->ports[port] = read_port(sysfs, &config->ports[port]);
}

void tp_topology_allow(struct tp_topology *topology, const cpu_set_t *affinity,
		       const cpu_set_t *permitted)
{
	cpu_set_t unasked = *permitted;

	tp_cpus_remove(&unasked, &topology->isolated);
	topology->allowed = CPU_EQUAL(affinity, &unasked) ? *permitted : *affinity;
}

void tp_topology_discover(struct tp_topology *topology, const struct tp_config *config)
{
	cpu_set_t affinity, permitted;

	tp_topology_read(topology, "/sys", config);
	/* Asked for every CPU, the kernel grants those of the control group. */
	sched_getaffinity(0, sizeof(affinity), &affinity);
	sched_setaffinity(0, sizeof(topology->online), &topology->online);
	sched_getaffinity(0, sizeof(permitted), &permitted);
	sched_setaffinity(0, sizeof(affinity), &affinity);
	tp_topology_allow(topology, &affinity, &permitted);
}
