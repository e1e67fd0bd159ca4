/* Turnpike's static NAT maps whole addresses for everyone. A rule with ports or sources becomes a
 * destination rule and a source rule, which come before all others of their lists. */
#include "junos/nat/nat.h"
#include "junos/rules/rules.h"

struct mapping {
	struct tp_prefix external, internal;
	bool has_ports;
	struct tp_range external_ports, internal_ports;
	json_t *peer_ports; /* NULL for any. */
};

/* "prefix" has its options beside its value, or after it on one line. */
static struct tp_srx_node *option(struct tp_srx_file *file, const struct tp_srx_node *action,
				  const struct tp_srx_node *value, const char *key)
{
	return tp_srx_peek(file, action, key) ?: tp_srx_peek(file, value, key);
}

static const char *read_mapping(const struct tp_srx_nat_rule *rule, struct mapping *mapping)
{
	struct tp_srx_file *file = rule->file;
	const struct tp_srx_node *action = tp_srx_choice(
		tp_srx_take(file, rule->node, "then static-nat"), "prefix prefix-name");
	const struct tp_srx_node *name =
		tp_srx_value(file, rule->match, "destination-address-name");
	struct tp_srx_node *external =
		name ? tp_srx_address_value(rule->system, name)
		     : tp_srx_value(file, rule->match, "destination-address");
	struct tp_srx_node *value = tp_srx_value_beside(action, "mapped-port routing-instance"),
			   *ports = tp_srx_value(file, rule->match, "destination-port");
	struct tp_srx_node *internal = value && tp_srx_is(action, "prefix-name")
					       ? tp_srx_address_value(rule->system, value)
					       : value;
	struct tp_srx_node *mapped =
		tp_srx_value(file, option(file, action, value, "mapped-port"), "");

	tp_srx_lack(option(file, action, value, "routing-instance"),
		    "the new address is looked up in the router that the packet came by");
	if (!external || !internal || tp_srx_peek(file, external, "to") ||
	    tp_srx_peek(file, internal, "to") ||
	    !tp_srx_prefix(file, external, &mapping->external) ||
	    !tp_srx_prefix(file, internal, &mapping->internal))
		return "it does not map one prefix to another";
	if (mapping->external.length != mapping->internal.length ||
	    mapping->external.address.family != mapping->internal.address.family)
		return "its two prefixes differ in length or family";
	mapping->has_ports = ports && tp_srx_ports(file, ports, &mapping->external_ports) &&
			     tp_srx_ports(file, mapped ?: ports, &mapping->internal_ports);
	mapping->peer_ports = tp_srx_nat_ports(file, tp_srx_take(file, rule->match, "source-port"));
	return tp_srx_nat_addresses(rule, "source")
		       ?: tp_srx_unread(rule->match) ? "it matches on more than addresses and ports"
						     : NULL;
}

/* It takes over `source_ports`. */
static void set_service(const struct tp_srx_nat_rule *rule, json_t *json, const json_t *ports,
			json_t *source_ports)
{
	json_t *match = ports ? json_array() : json_pack("[ss]", "ip/6", "ip/17");

	for (size_t i = 0; i < 2 * json_array_size(ports); i++)
		json_array_append_new(
			match, json_sprintf("%s/%s", i % 2 ? "udp" : "tcp",
					    json_string_value(json_array_get(ports, i / 2))));
	if (source_ports)
		match = json_pack(
			"[s]", tp_srx_add_service(rule->system, rule->wanted, match, source_ports));
	if (ports || source_ports)
		json_object_set(json, "service", match);
	json_decref(match);
}

/* `shifted` is the place in the range of ports, or negative if ports stay as they are. */
static void add_pair(const struct tp_srx_nat_rule *rule, const struct mapping *mapping,
		     tp_u128 host, int shifted)
{
	struct tp_srx_file *file = rule->file;
	enum tp_family family = mapping->external.address.family;
	struct tp_address_text external = tp_address_text(
		(struct tp_address){tp_prefix_first(mapping->external) + host, family});
	struct tp_address_text internal = tp_address_text(
		(struct tp_address){tp_prefix_first(mapping->internal) + host, family});
	struct tp_range outer = mapping->external_ports, inner = mapping->internal_ports;
	json_t *inwards = json_deep_copy(rule->rule);
	json_t *outwards = json_pack("{sn sO s[s] sO* s{ss}}", "name", "to",
				     json_object_get(rule->rule, "from"), "source", internal.text,
				     "destination", json_object_get(rule->rule, "source"),
				     "translate", "address", external.text);

	json_object_update_new(inwards, json_pack("{s[s] s{ss}}", "destination", external.text,
						  "translate", "address", internal.text));
	if (shifted >= 0) {
		outer.last = outer.first += (unsigned)shifted;
		inner.last = inner.first += (unsigned)shifted;
		json_object_set_new(tp_srx_map(inwards, "translate"), "port",
				    json_integer((json_int_t)inner.first));
		json_object_set_new(tp_srx_map(outwards, "translate"), "port",
				    json_integer((json_int_t)outer.first));
	}

	json_auto_t *ports =
		mapping->has_ports ? json_pack("[s]", tp_srx_range_text(file, outer)) : NULL;

	set_service(rule, inwards, ports, json_incref(mapping->peer_ports));
	set_service(rule, outwards, mapping->peer_ports,
		    mapping->has_ports ? json_string(tp_srx_range_text(file, inner)) : NULL);
	tp_srx_nat_add(rule, "destination", inwards);
	tp_srx_nat_add(rule, "source", outwards);
}

static const char *add_pairs(const struct tp_srx_nat_rule *rule, const struct mapping *mapping)
{
	bool shifts = mapping->has_ports &&
		      mapping->external_ports.first != mapping->internal_ports.first;
	tp_u128 hosts = tp_prefix_last(mapping->external) - tp_prefix_first(mapping->external);
	int ports = shifts ? (int)(mapping->external_ports.last - mapping->external_ports.first + 1)
			   : 1;

	if (hosts >= TP_SRX_MOST_EXPANDED || (hosts + 1) * (unsigned)ports > TP_SRX_MOST_EXPANDED)
		return "it would take more than 256 rules";
	for (tp_u128 host = 0; host <= hosts; host++)
		for (int port = 0; port < ports; port++)
			add_pair(rule, mapping, host, shifts ? port : -1);
	return NULL;
}

/* A static rule of Turnpike's would win over those that earlier ones have become. */
static bool follows_a_pair(const struct tp_srx_nat_rule *rule, const struct mapping *mapping)
{
	const json_t *pairs =
		json_object_get(json_object_get(rule->system->config, "nat"), "destination");
	struct tp_address address;

	tp_srx_spend(rule->file, json_array_size(pairs) / 8, rule->node->line);
	for (size_t i = 0; i < json_array_size(pairs); i++)
		if (tp_address_parse(
			    json_string_value(json_array_get(
				    json_object_get(json_array_get(pairs, i), "destination"), 0)),
			    &address) &&
		    tp_prefix_contains(mapping->external, address))
			return true;
	return false;
}

const char *tp_srx_static_rule(const struct tp_srx_nat_rule *rule)
{
	struct mapping mapping = {0};
	const char *obstacle = read_mapping(rule, &mapping);
	json_auto_t *peer_ports = mapping.peer_ports;

	if (obstacle)
		return obstacle;
	if (tp_srx_has(json_object_get(rule->rule, "source"), "0.0.0.0/0"))
		json_object_del(rule->rule, "source");
	if (mapping.has_ports || peer_ports || json_object_get(rule->rule, "source") ||
	    follows_a_pair(rule, &mapping))
		return add_pairs(rule, &mapping);
	tp_srx_put(rule->rule, "external", tp_srx_network_text(rule->file, mapping.external));
	tp_srx_put(rule->rule, "internal", tp_srx_network_text(rule->file, mapping.internal));
	tp_srx_nat_add(rule, "static", json_incref(rule->rule));
	return NULL;
}
