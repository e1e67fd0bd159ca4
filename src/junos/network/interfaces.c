/* Units with addresses become interfaces. */
#include "junos/network/network.h"
#include "junos/values.h"

static void add_neighbors(struct tp_srx_system *system, const struct tp_srx_unit *unit,
			  const struct tp_srx_node *address)
{
	TP_SRX_EACH (peer, tp_srx_peek(system->file, address, "arp")
				   ?: tp_srx_peek(system->file, address, "ndp")) {
		const char *mac = tp_srx_word(system->file, peer, "mac");

		if (mac)
			json_array_append_new(
				tp_srx_list(system->config, "neighbors"),
				tp_srx_trace(system->import,
					     json_pack("{ss ss ss}", "interface", unit->name,
						       "address", peer->word, "mac", mac),
					     peer, TP_SRX_LEAVE_OUT));
	}
}

/* The first is the one that source NAT and tunnels use. */
static void add_address(struct tp_srx_system *system, const struct tp_srx_unit *unit,
			struct tp_srx_node *node)
{
	struct tp_srx_file *file = system->file;
	struct tp_prefix prefix;

	if (!tp_srx_prefix(file, node, &prefix))
		return;
	if (prefix.address.family == TP_IPV4 && prefix.address.value >> 24 == 127) {
		tp_srx_ignore(node, "the host has its own loopback address");
		return;
	}
	if (tp_srx_peek(file, node, "eui-64")) {
		tp_srx_lack(node, "addresses are not made from MAC addresses");
		return;
	}

	json_t *list = tp_srx_list(unit->interface, "addresses");
	json_t *address = tp_srx_trace(system->import, json_string(tp_prefix_text(prefix).text),
				       node, TP_SRX_LEAVE_OUT);

	tp_srx_take(file, node, "preferred");
	json_array_insert_new(list, tp_srx_take(file, node, "primary") ? 0 : json_array_size(list),
			      address);
	tp_srx_lack(tp_srx_peek(file, node, "vrrp-group"),
		    "there is no VRRP; a pair shares its addresses");
	add_neighbors(system, unit, node);
}

static void add_family(struct tp_srx_system *system, const struct tp_srx_unit *unit,
		       const char *path, unsigned *mtu)
{
	struct tp_srx_node *family = tp_srx_take(system->file, unit->node, path);
	unsigned own = tp_srx_number(system->file, family, "mtu", UINT16_MAX, 0);

	if (own != 0)
		*mtu = *mtu != 0 ? MIN(*mtu, own) : own;
	TP_SRX_EACH (address, tp_srx_take(system->file, family, "address"))
		add_address(system, unit, address);
	tp_srx_ignore_each(family, "no-redirects sampling primary",
			   "it plays no part in what is forwarded");
	for (struct tp_srx_node *child = family ? family->first : NULL; child;
	     child = child->next) {
		if (!tp_srx_among(child->word, "dhcp dhcp-client dhcpv6-client negotiate-address"))
			continue;
		tp_srx_lack(child, "an interface's addresses are fixed");
		tp_srx_remark(system->file, TP_SRX_ROUTES, child->line,
			      "%s got its address and routes from a server; give them by hand",
			      unit->srx_name);
	}
}

void tp_srx_add_interface(struct tp_srx_system *system, struct tp_srx_unit *unit, json_t *interface)
{
	struct tp_srx_node *origin = unit->node ?: unit->entry;
	unsigned mtu = 0;

	unit->name =
		tp_srx_name(system, "interface", unit->srx_name,
			    &(struct tp_srx_node){.word = unit->srx_name, .line = origin->line});
	unit->interface = tp_srx_trace(system->import, interface, origin, TP_SRX_LEAVE_OUT);
	json_object_set(tp_srx_map(system->config, "interfaces"), unit->name, interface);
	tp_srx_put(interface, "zone", unit->part);
	tp_srx_describe(system->file, interface, unit->node);
	add_family(system, unit, "family inet", &mtu);
	add_family(system, unit, "family inet6", &mtu);

	unsigned of_port = tp_srx_port_mtu(system->file, unit->physical);

	if (mtu != 0 || (of_port != 0 && json_object_get(interface, "port")))
		json_object_set_new(
			interface, "mtu",
			tp_srx_trace(system->import, json_integer(mtu ?: of_port),
				     tp_srx_peek(system->file, unit->node, "family inet mtu"),
				     TP_SRX_LEAVE_OUT));
	if (!unit->node)
		tp_srx_remark(system->file, TP_SRX_NOTES, origin->line,
			      "%s is in a zone but is not configured, so it has no address",
			      unit->srx_name);
}

static bool is_ethernet(const char *physical)
{
	static const char *const kinds[] = {"ge-", "xe-", "et-", "fe-", "mge-", "ae", "reth"};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_prefix(physical, kinds[i]))
			return true;
	return false;
}

static json_t *on_ethernet(struct tp_srx_system *system, const struct tp_srx_unit *unit)
{
	struct tp_srx_file *file = system->file;
	const struct tp_srx_node *physical = tp_srx_physical(file, unit->physical);
	unsigned vlan = tp_srx_number(file, unit->node, "vlan-id", 4094, 0);
	json_auto_t *interface = json_object();

	if (tp_srx_peek(file, unit->node, "vlan-tags")) {
		tp_srx_lack(unit->node, "frames with two tags are not supported");
		return NULL;
	}
	if (vlan == 0 && strcmp(unit->number, "0") != 0) {
		tp_srx_lack(unit->node ?: unit->entry, "the unit has no vlan-id");
		return NULL;
	}
	if (vlan == tp_srx_number(file, physical, "native-vlan-id", 4094, 0))
		vlan = 0;
	return tp_srx_attach(system, interface, unit, vlan) ? json_incref(interface) : NULL;
}

/* Two units of a logical tunnel name each other. */
static json_t *on_link(struct tp_srx_system *system, const struct tp_srx_unit *unit)
{
	const char *peer = tp_srx_word(system->file, unit->node, "peer-unit") ?: "";
	bool is_first = strcmp(unit->number, peer) < 0;
	const char *link = tp_srx_text(system->file, "lt-%s-%s", is_first ? unit->number : peer,
				       is_first ? peer : unit->number);

	tp_srx_word(system->file, unit->node, "encapsulation");
	if (system->tenant && !tp_srx_has(json_object_get(system->tenant, "links"), link))
		tp_srx_append(tp_srx_list(system->tenant, "links"), link);
	return json_pack("{ss}", "link", link);
}

static void translate_unit(struct tp_srx_system *system, struct tp_srx_unit *unit)
{
	json_t *interface = NULL;

	if (strcmp(unit->physical, "lo0") == 0)
		interface = json_pack("{sb}", "loopback", true);
	else if (g_str_has_prefix(unit->physical, "lt-"))
		interface = on_link(system, unit);
	else if (is_ethernet(unit->physical))
		interface = on_ethernet(system, unit);
	else if (!tp_srx_among(unit->physical, "st0 irb vlan"))
		tp_srx_lack(unit->node ?: unit->entry, "Turnpike has no interfaces of this kind");
	if (interface)
		tp_srx_add_interface(system, unit, interface);
}

/* The loopback's filter guards the whole SRX, in a zone or not. */
static void leave_out(struct tp_srx_system *system, const struct tp_srx_unit *unit)
{
	static const char reason[] = "the interface is in no zone, so it carries nothing";

	if (strcmp(unit->physical, "lo0") != 0) {
		tp_srx_ignore(unit->node, reason);
		return;
	}
	tp_srx_ignore_each(unit->node, "description", reason);
	TP_SRX_EACH (family, tp_srx_peek(system->file, unit->node, "family"))
		tp_srx_ignore_each(family, "address", reason);
}

/* A port is disabled by itself. Other interfaces are only their units. */
static bool is_disabled(const struct tp_srx_system *system, const struct tp_srx_unit *unit)
{
	struct tp_srx_file *file = system->file;
	const struct tp_srx_node *physical = tp_srx_physical(file, unit->physical);

	return tp_srx_peek(file, unit->node, "disable") ||
	       (!is_ethernet(unit->physical) && tp_srx_peek(file, physical, "disable"));
}

void tp_srx_translate_interfaces(struct tp_srx_system *system)
{
	for (guint i = 0; i < system->units->len; i++) {
		struct tp_srx_unit *unit = system->units->pdata[i];

		if (is_disabled(system, unit)) {
			tp_srx_ignore(unit->node, "the unit is disabled");
			unit->node = NULL;
			unit->part = NULL;
		} else if (tp_srx_switched(system->file, unit)) {
			continue;
		} else if (unit->part) {
			translate_unit(system, unit);
		} else {
			leave_out(system, unit);
		}
	}
}
