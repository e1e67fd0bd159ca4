#include "junos/nat/nat.h"
#include "junos/rules/rules.h"

struct pool {
	enum tp_family family;
	struct tp_range span;
	unsigned port; /* 0 keeps it. */
};

/* Its address, "to" and "port" come on one line, or side by side under "address". */
static bool read_pool(struct tp_srx_file *file, const struct tp_srx_node *node, struct pool *pool)
{
	const struct tp_srx_node *block = tp_srx_take(file, node, "address");
	struct tp_srx_node *address = tp_srx_value_beside(block, "to port"),
			   *end = tp_srx_value(file, block, "to");
	struct tp_prefix last;

	if (!address || !tp_srx_span(file, address, &pool->family, &pool->span))
		return false;
	if (end && tp_srx_prefix(file, end, &last))
		pool->span.last = MAX(last.address.value, pool->span.first);
	pool->port = tp_srx_number(file, tp_srx_peek(file, address, "port") ? address : block,
				   "port", UINT16_MAX, 0);
	tp_srx_ignore_each(node, "description", "a rule names its address itself");
	tp_srx_lack(tp_srx_peek(file, node, "routing-instance"),
		    "the new address is looked up in the router that the packet came by");
	return true;
}

static void add_rule(const struct tp_srx_nat_rule *rule, json_t *json, const struct pool *pool,
		     tp_u128 offset)
{
	json_t *translate = tp_srx_map(json, "translate");

	tp_srx_put(
		translate, "address",
		tp_address_text((struct tp_address){pool->span.first + offset, pool->family}).text);
	if (pool->port != 0)
		json_object_set_new(translate, "port", json_integer(pool->port));
	tp_srx_nat_add(rule, "destination", json);
}

/* The SRX maps the matched addresses to the pool's in order, and a pool of Turnpike's spreads
 * clients. */
static const char *add_each_address(const struct tp_srx_nat_rule *rule, const struct pool *pool)
{
	struct tp_srx_file *file = rule->file;
	const struct tp_srx_node *name =
		tp_srx_value(file, rule->match, "destination-address-name");
	struct tp_srx_node *matched = name ? tp_srx_address_value(rule->system, name)
					   : tp_srx_value(file, rule->match, "destination-address");
	enum tp_family family;
	struct tp_range span;

	if (!matched || !tp_srx_span(file, matched, &family, &span) ||
	    span.last - span.first >= TP_SRX_MOST_EXPANDED)
		return "it maps more than 256 addresses in order; static NAT can";
	for (tp_u128 i = 0; i <= span.last - span.first; i++) {
		json_t *json = json_deep_copy(rule->rule);

		json_object_set_new(
			json, "destination",
			json_pack(
				"[s]",
				tp_address_text((struct tp_address){span.first + i, family}).text));
		add_rule(rule, json, pool,
			 i > pool->span.last - pool->span.first
				 ? i % (pool->span.last - pool->span.first + 1)
				 : i);
	}
	return NULL;
}

static const char *use_pool(const struct tp_srx_nat_rule *rule, const struct tp_srx_node *name)
{
	const struct tp_srx_node *node = tp_srx_child(
		rule->file, tp_srx_peek(rule->file, rule->system->security, "nat destination pool"),
		name->word);
	struct pool pool;

	if (!node)
		tp_srx_undefined(rule->file, "destination pool", name);
	if (!read_pool(rule->file, node, &pool))
		return "its pool has no address";
	if (pool.span.first != pool.span.last)
		return add_each_address(rule, &pool);
	add_rule(rule, json_incref(rule->rule), &pool, 0);
	return NULL;
}

const char *tp_srx_destination_rule(const struct tp_srx_nat_rule *rule)
{
	const struct tp_srx_node *action = tp_srx_choice(
		tp_srx_take(rule->file, rule->node, "then destination-nat"), "off pool");
	const char *obstacle = tp_srx_nat_match(rule);

	if (obstacle || !action)
		return obstacle ?: "it has neither a pool nor \"off\"";
	if (tp_srx_is(action, "pool"))
		return action->first ? use_pool(rule, tp_srx_value(rule->file, action, ""))
				     : "it names no pool";
	tp_srx_put(rule->rule, "translate", "off");
	tp_srx_nat_add(rule, "destination", json_incref(rule->rule));
	return NULL;
}
