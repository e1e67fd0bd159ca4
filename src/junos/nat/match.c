#include "junos/nat/nat.h"
#include "junos/rules/objects.h"
#include "junos/rules/rules.h"

static const char *keep_list(const struct tp_srx_nat_rule *rule, const char *key,
			     struct tp_srx_union *all)
{
	const char *lack = all->lack;

	if (json_array_size(all->names) > 0 && !tp_srx_has(all->names, "any"))
		json_object_set(rule->rule, key, all->names);
	tp_srx_union_clear(all);
	return lack;
}

const char *tp_srx_nat_addresses(const struct tp_srx_nat_rule *rule, const char *side)
{
	struct tp_srx_file *file = rule->file;
	struct tp_srx_union all = tp_srx_union_start();
	struct tp_prefix prefix;

	TP_SRX_EACH (node, tp_srx_take(file, rule->match, tp_srx_text(file, "%s-address", side)))
		if (tp_srx_prefix(file, node, &prefix))
			tp_srx_append(all.names, tp_srx_network_text(file, prefix));
	TP_SRX_EACH (name,
		     tp_srx_take(file, rule->match, tp_srx_text(file, "%s-address-name", side)))
		tp_srx_union_add(&all, tp_srx_address(rule->system, NULL, name));
	return keep_list(rule, side, &all);
}

json_t *tp_srx_nat_ports(struct tp_srx_file *file, const struct tp_srx_node *list)
{
	json_t *ports = list ? json_array() : NULL;
	struct tp_range range;

	TP_SRX_EACH (node, list)
		if (tp_srx_ports(file, node, &range))
			tp_srx_append(ports, tp_srx_range_text(file, range));
	return ports;
}

static void add_protocol(struct tp_srx_file *file, json_t *match, unsigned protocol,
			 const struct tp_srx_node *ports)
{
	struct tp_range range;

	if (!ports)
		tp_srx_append(match, tp_srx_service_text(file, protocol, NULL));
	TP_SRX_EACH (node, ports)
		if (tp_srx_has_ports(protocol) && tp_srx_spend(file, 16, node->line) &&
		    tp_srx_ports(file, node, &range))
			tp_srx_append(match, tp_srx_service_text(file, protocol, &range));
}

static const char *set_services(const struct tp_srx_nat_rule *rule)
{
	struct tp_srx_file *file = rule->file;
	const struct tp_srx_node *protocols = tp_srx_take(file, rule->match, "protocol"),
				 *ports = tp_srx_take(file, rule->match, "destination-port");
	const struct tp_srx_node *applications = tp_srx_take(file, rule->match, "application");
	json_t *source_ports =
		tp_srx_nat_ports(file, tp_srx_take(file, rule->match, "source-port"));
	struct tp_srx_union all = tp_srx_union_start();
	struct tp_range number;

	TP_SRX_EACH (node, protocols)
		if (tp_srx_protocols(file, node, &number))
			add_protocol(file, all.names, (unsigned)number.first, ports);
	if (!protocols && (ports || source_ports)) {
		add_protocol(file, all.names, TP_SRX_TCP, ports);
		add_protocol(file, all.names, TP_SRX_UDP, ports);
	}
	if (applications && json_array_size(all.names) > 0)
		all.lack = "it names both applications and ports";
	TP_SRX_EACH (name, applications)
		tp_srx_union_add(&all, tp_srx_application(rule->system, name));
	if (json_array_size(all.names) == 0 && (protocols || ports))
		all.lack = "its protocols have no ports";
	if (source_ports && !all.lack)
		all.names =
			json_pack("[s]", tp_srx_add_service(rule->system, rule->wanted, all.names,
							    json_incref(source_ports)));
	json_decref(source_ports);
	return keep_list(rule, "service", &all);
}

const char *tp_srx_nat_match(const struct tp_srx_nat_rule *rule)
{
	const char *obstacle = tp_srx_nat_addresses(rule, "source") ?: tp_srx_nat_addresses(rule, "destination") ?: set_services(rule);
	const struct tp_srx_node *unread = tp_srx_unread(rule->match);

	return obstacle
		       ?: unread ? tp_srx_text(rule->file, "it matches on %s",
					       tp_srx_path_text(rule->file, rule->match, unread))
				 : NULL;
}

void tp_srx_nat_add(const struct tp_srx_nat_rule *rule, const char *list, json_t *json)
{
	struct tp_srx_system *system = rule->system;

	tp_srx_spend(rule->file, 64, rule->node->line);
	tp_srx_put(json, "name",
		   tp_srx_name(system, tp_srx_text(rule->file, "%s NAT rule", list), rule->wanted,
			       rule->node));
	json_array_append_new(tp_srx_list(tp_srx_map(system->config, "nat"), list),
			      tp_srx_trace(system->import, json, rule->node, TP_SRX_LEAVE_OUT));
}
