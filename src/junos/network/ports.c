/* Physical, aggregated and redundant Ethernet interfaces become ports. */
#include "config/model.h"
#include "junos/network/network.h"

#include <stdlib.h>

enum {
	ETHERNET_HEADER = 14,
	TAG = 4,
	MOST_MTU = 9216,
};

static const char *const option_blocks[] = {"gigether-options", "ether-options",
					    "fastether-options"};

struct tp_srx_node *tp_srx_physical(struct tp_srx_file *file, const char *physical)
{
	return tp_srx_child(file, tp_srx_peek(file, file->root, "interfaces"), physical);
}

/* The SRX counts the Ethernet header and room for tags. */
unsigned tp_srx_port_mtu(struct tp_srx_file *file, const char *physical)
{
	const struct tp_srx_node *node = tp_srx_physical(file, physical);
	unsigned frame = tp_srx_number(file, node, "mtu", UINT16_MAX, 0), header = ETHERNET_HEADER;

	if (tp_srx_peek(file, node, "flexible-vlan-tagging") ||
	    tp_srx_peek(file, node, "stacked-vlan-tagging"))
		header += 2 * TAG;
	else if (tp_srx_peek(file, node, "vlan-tagging"))
		header += TAG;
	return frame > header ? MIN(frame - header, MOST_MTU) : 0;
}

static json_t *device_of(struct tp_srx_system *system, const char *physical)
{
	struct tp_srx_import *import = system->import;
	json_t *device = json_incref(json_object_get(import->devices, physical));
	g_autofree char *tap = g_strcanon(g_strndup(physical, 15), G_CSET_a_2_z G_CSET_DIGITS, '-');

	json_object_del(import->devices, physical);
	return device ?: json_sprintf("net_tap%u,iface=%s", import->taps++, tap);
}

/* The name of the aggregated or redundant interface that this one belongs to, or NULL. */
static struct tp_srx_node *parent_of(struct tp_srx_file *file, const struct tp_srx_node *node)
{
	for (size_t i = 0; i < G_N_ELEMENTS(option_blocks); i++) {
		const struct tp_srx_node *block = tp_srx_peek(file, node, option_blocks[i]);
		const struct tp_srx_node *key =
			tp_srx_peek(file, block, "802.3ad")
				?: tp_srx_peek(file, block, "redundant-parent");

		for (struct tp_srx_node *name = key ? key->first : NULL; name; name = name->next)
			if (g_str_has_prefix(name->word, "ae") ||
			    g_str_has_prefix(name->word, "reth"))
				return name;
	}
	return NULL;
}

static long slot_of(const struct tp_srx_node *node)
{
	return strtol(node->word + strcspn(node->word, G_CSET_DIGITS), NULL, 10);
}

static int by_slot(gconstpointer left, gconstpointer right)
{
	long a = slot_of(*(struct tp_srx_node *const *)left),
	     b = slot_of(*(struct tp_srx_node *const *)right);

	return (a > b) - (a < b);
}

static GPtrArray *links_of(struct tp_srx_file *file, const char *physical)
{
	GPtrArray *links = g_ptr_array_new();

	TP_SRX_EACH (node, tp_srx_peek(file, file->root, "interfaces")) {
		if (!tp_srx_is(parent_of(file, node), physical))
			continue;
		tp_srx_mark(parent_of(file, node));
		tp_srx_ignore_each(node, "description", "the links of a port have no descriptions");
		if (!tp_srx_take(file, node, "disable"))
			g_ptr_array_add(links, node);
	}
	g_ptr_array_sort(links, by_slot);
	return links;
}

static void set_links(struct tp_srx_system *system, json_t *port, struct tp_srx_node *node,
		      struct tp_srx_node *const *links, size_t count)
{
	struct tp_srx_file *file = system->file;
	const struct tp_srx_node *options =
		tp_srx_take(file, node, "aggregated-ether-options")
			?: tp_srx_take(file, node, "redundant-ether-options");
	const struct tp_srx_node *lacp = tp_srx_take(file, options, "lacp");
	unsigned least = tp_srx_number(file, options, "minimum-links", UINT8_MAX, 1);

	tp_srx_accept(tp_srx_peek(file, options, "redundancy-group"));
	if (count == 1 && !lacp) {
		json_object_set_new(port, "device", device_of(system, links[0]->word));
		return;
	}

	json_t *bundle = tp_srx_map(port, "bundle");

	for (size_t i = 0; i < count; i++)
		json_array_append_new(tp_srx_list(bundle, "devices"),
				      device_of(system, links[i]->word));
	if (least > 1)
		json_object_set_new(bundle, "min-links", json_integer(MIN(least, count)));
	tp_srx_choice(lacp, "active passive");
	tp_srx_put(bundle, lacp ? "lacp-rate" : "mode",
		   lacp ? tp_srx_word(file, lacp, "periodic") ?: "fast" : "active-backup");
	if (!lacp)
		tp_srx_remark(file, TP_SRX_NOTES, node->line,
			      "%s has no LACP, so it uses one link at a time; ungroup the switch's "
			      "ports, or turn LACP on at both ends",
			      node->word);
}

/* The second node's cards are numbered after the first's. The widest gap lies between them. */
static size_t first_of_second_node(const GPtrArray *links)
{
	size_t split = links->len;
	long widest = 0;

	for (guint i = 1; i < links->len; i++) {
		long gap = slot_of(links->pdata[i]) - slot_of(links->pdata[i - 1]);

		if (gap > widest) {
			widest = gap;
			split = i;
		}
	}
	return split;
}

static void set_devices(struct tp_srx_system *system, json_t *port, const char *name,
			const char *physical)
{
	struct tp_srx_import *import = system->import;
	struct tp_srx_node *node = tp_srx_physical(system->file, physical);
	g_autoptr(GPtrArray) links = links_of(system->file, physical);
	struct tp_srx_node *const *each = (struct tp_srx_node *const *)links->pdata;
	bool is_redundant = g_str_has_prefix(physical, "reth") &&
			    tp_srx_peek(system->file, system->file->root, "chassis cluster");
	size_t split = is_redundant ? first_of_second_node(links) : links->len;

	if (!node || links->len == 0 || json_object_get(import->devices, physical)) {
		json_object_set_new(port, "device", device_of(system, physical));
	} else if (split == links->len) {
		set_links(system, port, node, each, split);
	} else {
		json_t *members = tp_srx_map(tp_srx_map(import->document, "cluster"), "members");

		set_links(system,
			  tp_srx_map(tp_srx_map(tp_srx_map(members, "node0"), "ports"), name), node,
			  each, split);
		set_links(system,
			  tp_srx_map(tp_srx_map(tp_srx_map(members, "node1"), "ports"), name), node,
			  each + split, links->len - split);
	}
}

static const char *add_port(struct tp_srx_system *system, const char *physical)
{
	struct tp_srx_file *file = system->file;
	json_t *ports = tp_srx_map(system->import->document, "ports");
	struct tp_srx_node *node = tp_srx_physical(file, physical);

	if (json_object_size(ports) == TP_MAX_PORTS)
		return NULL;

	const char *name = tp_srx_name(system, "port", physical, node);
	json_t *port = tp_srx_trace(system->import, tp_srx_map(ports, name), node, TP_SRX_FAIL);

	tp_srx_describe(file, port, node);
	set_devices(system, port, name, physical);
	tp_srx_put(port, "mac", tp_srx_word(file, node, "mac"));
	if (tp_srx_take(file, node, "disable"))
		json_object_set_new(port, "disabled", json_true());
	for (struct tp_srx_node *child = node ? node->first : NULL; child; child = child->next)
		if (tp_srx_among(child->word, "vlan-tagging flexible-vlan-tagging encapsulation"))
			tp_srx_accept(child);
	return name;
}

bool tp_srx_attach(struct tp_srx_system *system, json_t *interface, const struct tp_srx_unit *unit,
		   unsigned vlan)
{
	GHashTable *ports = system->import->ports;

	if (!g_hash_table_contains(ports, unit->physical))
		g_hash_table_insert(ports, (char *)unit->physical,
				    (char *)add_port(system, unit->physical));

	const char *port = g_hash_table_lookup(ports, unit->physical);

	if (!port) {
		tp_srx_lack(unit->node ?: unit->entry, "Turnpike has at most 32 ports");
		return false;
	}
	tp_srx_put(interface, "port", port);
	if (vlan != 0)
		json_object_set_new(interface, "vlan", json_integer(vlan));
	if (system->tenant && vlan != 0)
		json_array_append_new(tp_srx_list(tp_srx_map(system->tenant, "ports"), port),
				      json_integer(vlan));
	else if (system->tenant)
		tp_srx_put(tp_srx_map(system->tenant, "ports"), port, "all");
	return true;
}

static void account_for_port(struct tp_srx_system *system, struct tp_srx_node *node)
{
	static const char negotiated[] =
		"links negotiate; see a port's \"speed\" and \"flow-control\"";
	const struct tp_srx_node *parent = parent_of(system->file, node);

	if (tp_srx_is_management(node->word)) {
		tp_srx_ignore(node, "management and a pair's own traffic use the host's network");
	} else if (g_hash_table_lookup(system->import->ports, parent ? parent->word : node->word)) {
		tp_srx_ignore_each(node, "speed link-mode traps no-traps hold-time", negotiated);
		for (size_t i = 0; i < G_N_ELEMENTS(option_blocks); i++)
			tp_srx_ignore_each(tp_srx_peek(system->file, node, option_blocks[i]),
					   "auto-negotiation no-auto-negotiation flow-control "
					   "no-flow-control speed link-mode fec",
					   negotiated);
	} else {
		for (struct tp_srx_node *child = node->first; child; child = child->next)
			if (!tp_srx_is(child, "unit"))
				tp_srx_ignore(child, "the interface becomes no port");
	}
}

void tp_srx_account_for_ports(struct tp_srx_system *system)
{
	const char *physical;
	json_t *device;

	TP_SRX_EACH (node, tp_srx_peek(system->file, system->file->root, "interfaces"))
		account_for_port(system, node);
	json_object_foreach (system->import->devices, physical, device)
		tp_srx_remark(
			system->file, TP_SRX_ERROR, 0,
			"--port names %s, which is not an interface that carries a zone's traffic",
			physical);
}
