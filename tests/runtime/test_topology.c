/* Reading a made-up sysfs, and placing memory on nodes. */
#include "base/heap.h"
#include "runtime/memory.h"
#include "runtime/topology.h"
#include "unit.h"

#include <ftw.h>
#include <numaif.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char *sysfs;
static struct tp_topology topology;

static int make_tree(UNUSED void **state)
{
	sysfs = tp_format("%s/turnpike-sysfs-XXXXXX", P_tmpdir);
	return mkdtemp(sysfs) ? 0 : -1;
}

static int remove_entry(const char *path, UNUSED const struct stat *facts, UNUSED int kind,
			UNUSED struct FTW *place)
{
	return remove(path);
}

static int remove_tree(UNUSED void **state)
{
	int result = nftw(sysfs, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

	free(sysfs);
	return result;
}

#define TREE_TEST(test) cmocka_unit_test_setup_teardown(test, make_tree, remove_tree)

static void put(const char *name, const char *line)
{
	char *path = tp_format("%s/%s", sysfs, name);

	for (char *slash = path + strlen(sysfs); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}

	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fprintf(file, "%s\n", line);
	fclose(file);
	free(path);
}

static void cpus_have_cores_and_nodes(UNUSED void **state)
{
	put("devices/system/cpu/online", "0-2,4,200-201");
	put("devices/system/cpu/isolated", "4,201");
	put("devices/system/cpu/cpu200/topology/thread_siblings_list", "0,200");
	put("devices/system/cpu/cpu2/topology/thread_siblings_list", "1-2");
	put("devices/system/node/node0/cpulist", "0-2,200");
	put("devices/system/node/node2/cpulist", "4,201-4000000000");
	tp_topology_read(&topology, sysfs, &(struct tp_config){0});
	assert_int_equal(CPU_COUNT(&topology.allowed), 6);
	assert_true(CPU_ISSET(201, &topology.online) && !CPU_ISSET(3, &topology.online));
	assert_int_equal(CPU_COUNT(&topology.isolated), 2);
	assert_true(topology.cpus[200].core == 0 && topology.cpus[200].node == 0);
	assert_int_equal(topology.cpus[2].core, 1);
	assert_true(topology.cpus[201].core == 201 && topology.cpus[201].node == 2);
}

static void ports_have_nodes_however_their_address_is_written(UNUSED void **state)
{
	struct tp_port_config ports[] = {
		{.device = "AF:00.1,safe-mode-support=1"},
		{.device = "10000:01:00.0"},
		{.device = "0000:3b:00.0"},
		{.device = "0000:99:00.0"},
		{.device = "net_tap0,mac=00:64:74.1"},
		{.device = "af:00.1x"},
		{.bundle = {{"af:00.1", "af:00.2"}, 2}},
		{.bundle = {{"af:00.1", "10000:01:00.0"}, 2, .mode = TP_BUNDLE_ACTIVE_BACKUP}},
		{.bundle = {{"af:00.1", "net_tap0"}, 2}},
	};
	static const struct tp_port_place places[] = {
		{true, true, 1, 0},
		{true, true, 0, 0},
		{.is_card = true},
		{.is_card = true},
		{0},
		{0},
		{true, true, 1, 1},
		{.is_card = true},
		{.further_links = 1},
	};

	put("bus/pci/devices/0000:af:00.1/numa_node", "1");
	put("bus/pci/devices/0000:af:00.2/numa_node", "1");
	put("bus/pci/devices/10000:01:00.0/numa_node", "0");
	put("bus/pci/devices/0000:3b:00.0/numa_node", "-1");
	tp_topology_read(&topology, sysfs,
			 &(struct tp_config){.ports = ports, .port_count = TP_COUNT(ports)});
	assert_memory_equal(topology.ports, places, sizeof(places));
}

static void an_empty_tree_still_gives_cpus(UNUSED void **state)
{
	tp_topology_read(&topology, sysfs, &(struct tp_config){0});
	assert_true(CPU_ISSET(0, &topology.allowed));
	assert_int_equal(CPU_COUNT(&topology.isolated), 0);
}

/* Sets of the first CPUs, as bits. */
static unsigned allowed_for(unsigned affinity, unsigned permitted)
{
	cpu_set_t sets[2] = {0};
	unsigned allowed = 0;

	for (unsigned cpu = 0; cpu < 8; cpu++) {
		if (affinity >> cpu & 1)
			CPU_SET(cpu, &sets[0]);
		if (permitted >> cpu & 1)
			CPU_SET(cpu, &sets[1]);
	}
	tp_topology_allow(&topology, &sets[0], &sets[1]);
	for (unsigned cpu = 0; cpu < 8; cpu++)
		allowed |= !!CPU_ISSET(cpu, &topology.allowed) << cpu;
	return allowed;
}

static void isolated_cpus_are_allowed_unless_someone_set_a_limit(UNUSED void **state)
{
	put("devices/system/cpu/online", "0-7");
	put("devices/system/cpu/isolated", "4-7");
	tp_topology_read(&topology, sysfs, &(struct tp_config){0});
	assert_int_equal(allowed_for(0x0f, 0xff), 0xff);
	assert_int_equal(allowed_for(0x03, 0xff), 0x03);
	assert_int_equal(allowed_for(0x30, 0xff), 0x30);
	assert_int_equal(allowed_for(0x0f, 0x1f), 0x1f);
}

/* A kernel or a container that does not tell gives `otherwise`. */
static int policy_for(tp_nodes nodes, int otherwise)
{
	char *memory = tp_memory_map(4096, nodes);
	int policy = otherwise;

	assert_non_null(memory);
	assert_int_equal(memory[4095], 0);
	get_mempolicy(&policy, NULL, 0, memory, MPOL_F_ADDR);
	tp_memory_unmap(memory, 4096);
	return policy;
}

static void memory_prefers_its_nodes_and_does_without_a_missing_one(UNUSED void **state)
{
	tp_nodes first = tp_node_alone(0), missing = tp_node_alone(TP_MAX_NODES - 1);

	assert_int_equal(policy_for(first, MPOL_PREFERRED), MPOL_PREFERRED);
	assert_int_equal(policy_for(first | tp_node_alone(1), MPOL_INTERLEAVE), MPOL_INTERLEAVE);
	assert_int_equal(policy_for(missing, MPOL_DEFAULT), MPOL_DEFAULT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TREE_TEST(cpus_have_cores_and_nodes),
		TREE_TEST(ports_have_nodes_however_their_address_is_written),
		TREE_TEST(an_empty_tree_still_gives_cpus),
		TREE_TEST(isolated_cpus_are_allowed_unless_someone_set_a_limit),
		cmocka_unit_test(memory_prefers_its_nodes_and_does_without_a_missing_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
