#include "junos/nat/nat.h"
#include "junos/rules/objects.h"
#include "junos/rules/rules.h"

static void set_ports(struct tp_srx_system *system, json_t *pool, const struct tp_srx_node *node)
{
	struct tp_srx_file *file = system->file;
	struct tp_srx_node *range = tp_srx_value(file, node, "port range"),
			   *usual = tp_srx_value(file, system->security,
						 "nat source pool-default-port-range");
	const struct tp_srx_node *fixed = tp_srx_take(file, node, "port no-translation");
	struct tp_range ports;

	if (usual && !tp_srx_ports(file, usual, &ports))
		return;
	if (fixed && (!range || fixed->serial > range->serial)) {
		json_object_set_new(pool, "port-translation", json_false());
		tp_srx_ignore(range, "another value overrides it");
	} else if ((range || usual) && tp_srx_ports(file, range ?: usual, &ports)) {
		tp_srx_put(pool, "port-range", tp_srx_range_text(file, ports));
	}
}

static const char *read_addresses(struct tp_srx_system *system, const struct tp_srx_node *node,
				  json_t *addresses)
{
	enum tp_family family;
	struct tp_range span;

	TP_SRX_EACH (address, tp_srx_take(system->file, node, "address"))
		if (tp_srx_span(system->file, address, &family, &span))
			tp_srx_append(addresses, tp_srx_span_text(system->file, family, span));
	TP_SRX_EACH (name, tp_srx_take(system->file, node, "address-name")) {
		const struct tp_srx_object *object = tp_srx_address(system, NULL, name);

		tp_srx_append(addresses, object ? object->name : NULL);
	}
	if (tp_srx_peek(system->file, node, "host-address-base"))
		return "a pool does not shift addresses; static NAT does";
	return json_array_size(addresses) == 0 ? "its pool has no address" : NULL;
}

static const struct tp_srx_object *pool_of(struct tp_srx_system *system, struct tp_srx_node *node)
{
	struct tp_srx_file *file = system->file;
	bool is_new;
	struct tp_srx_object *object = tp_srx_object_open(system, node, &is_new);

	if (!is_new)
		return object;

	json_auto_t *pool = json_object();

	object->lack = read_addresses(system, node, tp_srx_list(pool, "addresses"));
	set_ports(system, pool, node);
	tp_srx_describe(file, pool, node);
	tp_srx_ignore_each(node,
			   "address-pooling address-persistent address-shared routing-instance "
			   "pool-utilization-alarm",
			   "a client keeps its address, and a pool belongs to no router");
	tp_srx_lack(tp_srx_peek(file, node, "overflow-pool"), "there is no pool to fall back on");
	for (struct tp_srx_node *each = node; each; each = tp_srx_walk(node, each))
		if (tp_srx_is_unread(node, each))
			tp_srx_lack(each, "a pool has only addresses and a range of ports");
	if (object->lack) {
		tp_srx_lack(node, object->lack);
	} else {
		object->name = tp_srx_name(system, "pool", node->word, node);
		json_object_set(tp_srx_map(tp_srx_map(system->config, "nat"), "pools"),
				object->name,
				tp_srx_trace(system->import, pool, node, TP_SRX_LEAVE_OUT));
	}
	tp_srx_object_close(system, object);
	return object;
}

void tp_srx_source_pools(struct tp_srx_system *system)
{
	const struct tp_srx_node *source =
		tp_srx_take(system->file, system->security, "nat source");

	TP_SRX_EACH (node, tp_srx_take(system->file, source, "pool"))
		pool_of(system, node);
	tp_srx_take(system->file, source, "address-persistent");
	tp_srx_ignore_each(source,
			   "port-randomization port-round-robin interface pool-utilization-alarm "
			   "session-persistence-scan",
			   "Turnpike has its own logs and tuning");
}

/* "pool NAME" has its options beside the name. */
static const char *use_pool(const struct tp_srx_nat_rule *rule, const struct tp_srx_node *action)
{
	const struct tp_srx_node *pools =
		tp_srx_peek(rule->file, rule->system->security, "nat source pool");
	const struct tp_srx_node *name = tp_srx_value_beside(action, "persistent-nat");
	struct tp_srx_node *node = name ? tp_srx_child(rule->file, pools, name->word) : NULL;

	if (!node) {
		tp_srx_undefined(rule->file, "source pool", name ?: action);
		return NULL;
	}

	const struct tp_srx_object *pool = pool_of(rule->system, node);

	json_object_set_new(rule->rule, "translate", json_pack("{ss*}", "pool", pool->name));
	return pool->lack;
}

const char *tp_srx_source_rule(const struct tp_srx_nat_rule *rule)
{
	struct tp_srx_node *action = tp_srx_choice(
		tp_srx_take(rule->file, rule->node, "then source-nat"), "interface off pool");
	const char *obstacle = action ? tp_srx_nat_match(rule) : "it has no action";

	if (tp_srx_is(action, "pool"))
		obstacle = use_pool(rule, action) ?: obstacle;
	else if (action)
		tp_srx_put(rule->rule, "translate", action->word);
	tp_srx_lack(tp_srx_peek(rule->file, action, "persistent-nat"),
		    "only a session's own peer can answer to its mapping");
	if (!obstacle)
		tp_srx_nat_add(rule, "source", json_incref(rule->rule));
	return obstacle;
}
