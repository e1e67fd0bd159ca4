/* The `dataplane` and `flow` keys, and those that turnpiked reads from the document itself. */
#include "config/bounds.h"
#include "config/console.h"
#include "config/literal.h"
#include "config/loader.h"

static const char *const timeout_keys[TP_TIMEOUTS] = {
	[TP_TIMEOUT_TCP_OPENING] = "tcp-opening",
	[TP_TIMEOUT_TCP_ESTABLISHED] = "tcp-established",
	[TP_TIMEOUT_TCP_CLOSING] = "tcp-closing",
	[TP_TIMEOUT_TCP_CLOSED] = "tcp-closed",
	[TP_TIMEOUT_UDP] = "udp",
	[TP_TIMEOUT_ICMP] = "icmp",
	[TP_TIMEOUT_OTHER] = "other",
};

static struct tp_cpu_list load_cpus(struct tp_loader *loader, struct tp_node list)
{
	struct tp_cpu_list result = {
		.cpus = tp_storage_allocate(loader->storage, tp_node_count(&list),
					    sizeof(unsigned)),
	};

	for (struct tp_node item = {0}; tp_node_next(&list, &item);) {
		unsigned cpu = tp_node_number(&item);

		if (item.fits && tp_claim(&item, "CPU %u of %s", cpu, list.key))
			result.cpus[result.count++] = cpu;
	}
	return result;
}

static size_t count_cores(const struct tp_dataplane_config *dataplane)
{
	bool is_express[TP_MAX_CPU + 1] = {0};
	size_t count = dataplane->express_cpus.count;

	for (size_t i = 0; i < dataplane->express_cpus.count; i++)
		is_express[dataplane->express_cpus.cpus[i]] = true;
	for (size_t i = 0; i < dataplane->slow_cpus.count; i++)
		count += !is_express[dataplane->slow_cpus.cpus[i]];
	return count;
}

static void load_dataplane(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_dataplane_config *dataplane = &loader->config->dataplane;
	struct tp_node node = tp_node_get(root, "dataplane");
	struct tp_node own = tp_node_get(loader->member, "dataplane");
	struct tp_node max_sessions = tp_node_prefer(&own, &node, "max-sessions");
	struct tp_node idle = tp_node_prefer(&own, &node, "idle");

	dataplane->express_cpus = load_cpus(loader, tp_node_prefer(&own, &node, "express-cpus"));
	dataplane->slow_cpus = load_cpus(loader, tp_node_prefer(&own, &node, "slow-cpus"));
	dataplane->max_sessions = tp_node_number(&max_sessions);
	dataplane->spin = tp_node_number(&idle);

	size_t cores = count_cores(dataplane);
	if (cores > TP_MAX_CORES)
		tp_complain(&node, "uses %zu CPUs; the limit is %d", cores, TP_MAX_CORES);
}

static void load_flow(struct tp_flow_config *flow, const struct tp_node *root)
{
	struct tp_node node = tp_node_get(root, "flow");
	struct tp_node timeouts = tp_node_get(&node, "timeouts");

	for (size_t i = 0; i < TP_TIMEOUTS; i++)
		flow->timeouts_s[i] = tp_node_setting(&timeouts, timeout_keys[i]);
	flow->early_ageing_percent = tp_node_setting(&node, "early-ageing");
	flow->tcp_mss = tp_node_setting(&node, "tcp-mss");
	flow->icmp_errors_per_second = tp_node_setting(&node, "icmp-errors-per-second");
}

static void check_endpoint(const struct tp_node *parent, const char *key)
{
	struct tp_node endpoint = tp_node_get(parent, key);
	struct tp_node address = tp_node_get(&endpoint, "address");
	struct tp_address unused;

	if (address.fits)
		tp_read_address(&address, &unused);
}

static void check_outputs(const struct tp_node *root)
{
	struct tp_node logging = tp_node_get(root, "logging");

	check_endpoint(&logging, "syslog");
	check_endpoint(root, "metrics");
}

void tp_load_settings(struct tp_loader *loader, const struct tp_node *root)
{
	load_dataplane(loader, root);
	load_flow(&loader->config->flow, root);
	check_outputs(root);
	tp_check_console(root);
}
