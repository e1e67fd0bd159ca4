/* The `tunnel` key of interfaces: its ends, its traffic and its MTU. */
#include "base/heap.h"
#include "config/literal.h"
#include "config/subnets.h"
#include "config/tunnel_suite.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	ETHERNET_MTU = 1500,
	LEAST_MTU = 1280, /* What IPv6 needs. If that does not fit, the ESP is fragmented. */
	UDP_HEADER = 8,
	LEAST_WINDOW = 64,
};

static const struct tp_interface_config *load_outer(const struct tp_loader *loader,
						    const struct tp_node *node, unsigned *position)
{
	struct tp_node name = tp_node_get(node, "interface");

	if (!tp_names_resolve_key(&loader->interfaces, node, "interface", position))
		return NULL;

	const struct tp_interface_config *outer = &loader->config->interfaces[*position];

	if (outer->kind != TP_INTERFACE_TUNNEL)
		return outer;
	tp_complain(&name, "a tunnel cannot end inside a tunnel");
	return NULL;
}

static bool load_peer(const struct tp_node *node, struct tp_tunnel_config *tunnel)
{
	struct tp_node peer = tp_node_get(node, "peer");

	if (peer.fits && strcmp(tp_node_text(&peer), "any") == 0)
		return !tp_node_get(node, "manual").value ||
		       tp_complain(&peer, "manual keys need the peer's address");
	tunnel->has_peer = true;
	if (!tp_read_address(&peer, &tunnel->peer))
		return false;
	if (tp_is_link_local(tunnel->peer))
		return tp_complain(&peer, "a tunnel cannot end at a link-local address");
	return tp_check_host(&peer,
			     (struct tp_prefix){tunnel->peer, tp_family_bits(tunnel->peer.family)});
}

/* It has to be one that fails over with the rest of a pair. */
static bool load_local(const struct tp_loader *loader, const struct tp_node *node,
		       const struct tp_interface_config *outer, struct tp_tunnel_config *tunnel)
{
	struct tp_node local = tp_node_get(node, "local");
	struct tp_address wanted = {0};

	if (local.value && !tp_read_address(&local, &wanted))
		return false;
	if (local.value && tunnel->has_peer && wanted.family != tunnel->peer.family)
		return tp_complain(&local, "must be %s, as the peer is",
				   tp_family_name(tunnel->peer.family));
	for (size_t i = 0; i < tp_shared_address_count(outer); i++) {
		tunnel->local = outer->addresses[i].address;
		if (!tp_is_link_local(tunnel->local) &&
		    (local.value
			     ? tp_address_equal(tunnel->local, wanted)
			     : !tunnel->has_peer || tunnel->local.family == tunnel->peer.family))
			return true;
	}
	if (loader->lost_address)
		return false;
	if (local.value)
		return tp_complain(&local, "is not an address of \"%s\"", outer->name);
	return tp_complain(node, "\"%s\" has no address from which to reach the peer", outer->name);
}

/* `routers` maps each local address to the router that has it. */
static void check_router(const struct tp_loader *loader, const struct tp_node *node,
			 const struct tp_tunnel_config *tunnel, json_t *routers)
{
	struct tp_address_text local = tp_address_text(tunnel->local);
	unsigned router = tp_router_of(loader, &loader->config->interfaces[tunnel->outer]);
	const json_t *before = json_object_get(routers, local.text);

	if (!before)
		json_object_set_new(routers, local.text, json_integer(router));
	else if (json_integer_value(before) != router)
		tp_complain(node, "%s is already the end of a tunnel in another router",
			    local.text);
}

static void load_selectors(const struct tp_loader *loader, const struct tp_node *node,
			   struct tp_tunnel_config *tunnel)
{
	struct tp_node list = tp_node_get(node, "selectors");

	tunnel->selectors = tp_storage_allocate(loader->storage, tp_node_count(&list),
						sizeof(*tunnel->selectors));
	for (struct tp_node item = {0}; tp_node_next(&list, &item);) {
		struct tp_selector_config *selector = &tunnel->selectors[tunnel->selector_count++];
		struct tp_node local = tp_node_get(&item, "local"),
			       remote = tp_node_get(&item, "remote");
		bool has_local = tp_read_network(&local, &selector->local);

		if (tp_read_network(&remote, &selector->remote) && has_local &&
		    selector->local.address.family != selector->remote.address.family)
			tp_complain(&item, "both prefixes must be of one family");
	}
}

static void load_sequence(const struct tp_node *node, struct tp_tunnel_config *tunnel)
{
	struct tp_node extended = tp_node_get(node, "extended-sequence");
	struct tp_node window = tp_node_get(node, "replay-window");

	tunnel->replay_window = tp_node_number(&window);
	tunnel->has_extended_sequence =
		extended.value ? json_is_true(extended.value)
			       : tunnel->ike && tunnel->ike->version == 2 && tunnel->replay_window;
	if (tunnel->replay_window > 0 && tunnel->replay_window < LEAST_WINDOW)
		tp_complain(&window, "must be 0, or at least %d", LEAST_WINDOW);
	if (tunnel->replay_window == 0 && tunnel->has_extended_sequence)
		tp_complain(&window, "extended sequence numbers need a window");
}

/* IKE may find a NAT on the way, and may choose any of the algorithms. */
static unsigned fitting_mtu(const struct tp_tunnel_config *tunnel, unsigned outer_mtu)
{
	const struct tp_suite_config *suite = &tunnel->suite;
	bool may_have_udp = !tunnel->manual || tunnel->manual->is_encapsulated;
	unsigned room = outer_mtu - (tunnel->local.family == TP_IPV4 ? 20 : 40) -
			(may_have_udp ? UDP_HEADER : 0);
	unsigned mtu = outer_mtu;

	for (unsigned i = 0; i < suite->ciphers.count; i++)
		for (unsigned j = 0; j < suite->integrities.count; j++)
			mtu = MIN(mtu, tp_esp_capacity(suite->ciphers.each[i],
						       suite->integrities.each[j], room));
	return MAX(mtu, LEAST_MTU);
}

static void load_mtu(const struct tp_node *node, const struct tp_interface_config *outer,
		     struct tp_interface_config *interface)
{
	struct tp_node mtu = tp_node_get(node, "mtu");
	unsigned most = MAX(outer->mtu, ETHERNET_MTU);

	if (!mtu.value)
		interface->mtu = fitting_mtu(interface->tunnel, outer->mtu);
	else if (interface->mtu > most)
		tp_complain(&mtu, "can be at most %u in a tunnel on \"%s\"", most, outer->name);
}

static uint64_t digest_of(const struct tp_node *node, const struct tp_tunnel_config *tunnel)
{
	json_t *all = json_pack("[O, s]", node->value, tp_address_text(tunnel->local).text);
	char *text = json_dumps(all, JSON_COMPACT | JSON_SORT_KEYS);
	uint64_t words[crypto_generichash_BYTES_MIN / sizeof(uint64_t)];

	crypto_generichash((uint8_t *)words, sizeof(words), (uint8_t *)text, strlen(text), NULL, 0);
	tp_free_wiped(text);
	json_decref(all);
	return words[0];
}

static void load_keying(struct tp_loader *loader, const struct tp_node *node,
			struct tp_tunnel_config *tunnel)
{
	struct tp_node ike = tp_node_get(node, "ike"), manual = tp_node_get(node, "manual");
	struct tp_node legacy = tp_node_get(node, "legacy-algorithms");
	struct tp_suite_reader reader = {&legacy, tunnel};

	if (ike.value && !manual.value)
		tp_load_ike(loader, &ike, reader);
	else if (manual.value && !ike.value)
		tp_load_manual_keys(loader, &manual, reader);
	else
		tp_complain(node, "needs either \"ike\" or \"manual\"");
}

static void load_tunnel(struct tp_loader *loader, const struct tp_node *node,
			struct tp_interface_config *interface, json_t *routers)
{
	struct tp_tunnel_config *tunnel = tp_storage_allocate(loader->storage, 1, sizeof(*tunnel));
	const struct tp_interface_config *outer = load_outer(loader, node, &tunnel->outer);

	interface->tunnel = tunnel;
	loader->config->tunnel_count++;
	if (load_peer(node, tunnel) && outer && load_local(loader, node, outer, tunnel))
		check_router(loader, node, tunnel, routers);
	load_selectors(loader, node, tunnel);
	load_keying(loader, node, tunnel);
	load_sequence(node, tunnel);
	if (outer)
		load_mtu(node->parent, outer, interface);
	tunnel->digest = digest_of(node, tunnel);
}

void tp_load_tunnels(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node map = tp_node_get(root, "interfaces");
	json_t *routers = json_object();

	for (struct tp_node node = {0}; tp_node_next(&map, &node);) {
		struct tp_node tunnel = tp_node_get(&node, "tunnel");

		if (tunnel.value && loader->tenant)
			tp_complain(&tunnel,
				    "only the firewall itself has tunnels; a link can lead "
				    "from a tenant to one");
		else if (tunnel.fits)
			load_tunnel(loader, &tunnel, &loader->config->interfaces[node.index],
				    routers);
	}
	json_decref(routers);
}
