/* Whether the nodes that the firewall runs on have the hugepages that it would use. */
#include "cli/doctor/budget.h"
#include "cli/doctor/topology.h"

#include <string.h>
#include <sys/param.h>

enum {
	MEGABYTE = 1 << 20,
	TABLE_PAGE = 2 * MEGABYTE,
	GIGANTIC_PAGE = 1024 * MEGABYTE,
};

/* A need for pages of one size. */
struct demand {
	struct tp_exam *exam;
	cpu_set_t nodes;
	uint64_t page_size;
	long long pages; /* On each of the nodes. */
	bool is_running; /* So the pages that are in use may be its own. */
};

static const char *folder_of(const struct demand *demand, unsigned node)
{
	struct tp_exam *exam = demand->exam;
	const char *owner = tp_machine_has(exam->machine, TP_NODES)
				    ? tp_phrase(exam, TP_NODES "/node%u", node)
				    : "/sys/kernel/mm";

	return tp_phrase(exam, "%s/hugepages/hugepages-%ukB", owner,
			 (unsigned)(demand->page_size >> 10));
}

static long long pages_on(const struct demand *demand, unsigned node, const char *kind)
{
	long long pages = tp_machine_number(demand->exam->machine, "%s/%s_hugepages",
					    folder_of(demand, node), kind);

	return MAX(pages, 0);
}

static long long shortfall_on(const struct demand *demand, unsigned node)
{
	if (!CPU_ISSET(node, &demand->nodes))
		return 0;

	long long available = pages_on(demand, node, demand->is_running ? "nr" : "free");

	return MAX(demand->pages - available, 0);
}

/* The dpdk service reserves pages at boot, from a list with a number for every node. */
static void prescribe_pages(const struct demand *demand)
{
	struct tp_exam *exam = demand->exam;
	cpu_set_t remaining = tp_machine_cpus(exam->machine, TP_NODES "/online");
	const char *list = "";

	CPU_OR(&remaining, &remaining, &demand->nodes);
	for (unsigned node = 0; CPU_COUNT(&remaining) > 0; node++) {
		long long shortfall = shortfall_on(demand, node);
		long long wanted = pages_on(demand, node, "nr") + shortfall;

		if (shortfall > 0)
			tp_prescribe(exam, "echo %lld | sudo tee %s/nr_hugepages", wanted,
				     folder_of(demand, node));
		list = tp_phrase(exam, "%s%s%lld", list, node > 0 ? " " : "", wanted);
		CPU_CLR(node, &remaining);
	}
	tp_prescribe(exam, "echo 'NR_%s_PAGES=\"%s\"' | sudo tee -a /etc/dpdk/dpdk.conf",
		     demand->page_size == GIGANTIC_PAGE ? "1G" : "2M", list);
}

/* The data plane does without all but the `vital_bytes`, more slowly. */
static void check_demand(struct demand *demand, uint64_t page_size, uint64_t bytes,
			 uint64_t vital_bytes)
{
	struct tp_exam *exam = demand->exam;
	const char *lacks = "";
	bool is_fatal = false;

	demand->page_size = page_size;
	demand->pages = (long long)howmany(bytes, page_size);
	for (unsigned node = 0; node < CPU_SETSIZE; node++) {
		long long shortfall = shortfall_on(demand, node);

		if (shortfall == 0)
			continue;
		lacks = tp_phrase(exam, "%s Node %u lacks %lld.", lacks, node, shortfall);
		is_fatal |= (demand->pages - shortfall) * page_size < vital_bytes;
	}

	const char *need =
		tp_phrase(exam, "The firewall takes up to %lld hugepages of %u MB on %s %s.",
			  demand->pages, (unsigned)(page_size / MEGABYTE),
			  CPU_COUNT(&demand->nodes) > 1 ? "each of nodes" : "node",
			  tp_cpu_ranges(exam, &demand->nodes));

	if (!*lacks) {
		tp_find(exam, TP_FINE, "%s They are there.", need);
		return;
	}
	tp_find(exam, is_fatal ? TP_ERROR : TP_WARNING, "%s%s", need, lacks);
	tp_advise(exam, is_fatal ? "A card without an IOMMU cannot do without them."
				 : "It runs without them, but more slowly.");
	prescribe_pages(demand);
}

static bool is_dataplane_running(struct tp_machine *machine)
{
	for (const char *const *pid = tp_machine_list(machine, "[0-9]*", "/proc"); *pid; pid++)
		if (strcmp(tp_machine_text(machine, "/proc/%s/comm", *pid), "turnpike-dp") == 0)
			return true;
	return false;
}

static cpu_set_t nodes_in_use(const struct tp_exam *exam)
{
	cpu_set_t nodes = tp_nodes_of_cards(exam), polling = tp_nodes_of_cpus(exam, &exam->pollers);

	CPU_OR(&nodes, &nodes, &polling);
	if (CPU_COUNT(&nodes) == 0)
		nodes = tp_nodes_of_cpus(exam, &exam->online);
	if (CPU_COUNT(&nodes) == 0)
		CPU_SET(0, &nodes);
	return nodes;
}

static bool check_table_fits(struct tp_exam *exam, uint64_t table)
{
	uint64_t memory = tp_machine_memory(exam->machine, "MemTotal:");
	uint32_t sessions = exam->config->dataplane.max_sessions;

	if (memory == 0 || table < memory)
		return true;
	tp_find(exam, TP_ERROR, "A table of %u sessions takes about %u MB, but the host has %u MB.",
		sessions, (unsigned)(table / MEGABYTE), (unsigned)(memory / MEGABYTE));
	tp_prescribe_setting(exam, "dataplane/max-sessions",
			     tp_phrase(exam, "%u", (unsigned)(memory / 2 / (table / sessions))));
	return false;
}

void tp_check_hugepages(struct tp_exam *exam)
{
	struct demand demand = {exam, nodes_in_use(exam),
				.is_running = is_dataplane_running(exam->machine)};
	struct tp_budget budget =
		tp_budget_of(exam->config, exam->card_count, CPU_COUNT(&demand.nodes));
	uint64_t table = budget.table / CPU_COUNT(&demand.nodes);
	uint64_t vital = 0;

	if (!check_table_fits(exam, budget.table))
		return;
	for (size_t i = 0; i < exam->card_count; i++)
		if (tp_card_bypasses_iommu(exam->machine, &exam->cards[i]))
			vital = budget.buffers;

	/* Buffers take pages of the kernel's default size, and the table always the small ones. */
	if (tp_machine_memory(exam->machine, "Hugepagesize:") == GIGANTIC_PAGE) {
		check_demand(&demand, TABLE_PAGE, table, 0);
		check_demand(&demand, GIGANTIC_PAGE, budget.buffers, vital);
	} else {
		check_demand(&demand, TABLE_PAGE, table + budget.buffers, vital);
	}
}
