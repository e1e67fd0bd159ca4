/* A VPN that is bound to a unit of st0 makes that unit a tunnel. */
#include "junos/network/network.h"
#include "junos/network/proposals.h"
#include "junos/values.h"

enum {
	IKE_LIFETIME_S = 28800,
	KEY_LIFETIME_S = 3600,
};

struct vpn {
	struct tp_srx_system *system;
	struct tp_srx_node *node, *gateway, *ike_policy, *ipsec_policy;
	json_t *tunnel, *ike;
};

/* What `holder` names under `key`, among the definitions at `path`. */
static struct tp_srx_node *follow(struct tp_srx_system *system, const struct tp_srx_node *holder,
				  const char *key, const char *path)
{
	const struct tp_srx_node *name = tp_srx_value(system->file, holder, key);
	struct tp_srx_node *found =
		name ? tp_srx_child(system->file, tp_srx_peek(system->file, system->security, path),
				    name->word)
		     : NULL;

	if (name && !found)
		tp_srx_undefined(system->file, path, name);
	tp_srx_ignore_each(found, "description", "a tunnel has only its interface's description");
	return tp_srx_mark(found);
}

static const char *identity_in(struct tp_srx_file *file, struct tp_srx_node *holder)
{
	struct tp_srx_node *kind =
		tp_srx_choice(holder, "hostname inet inet6 user-at-hostname distinguished-name");

	if (tp_srx_is(kind, "distinguished-name"))
		return tp_srx_word(file, kind, "container") ?: tp_srx_word(file, kind, "wildcard");
	return tp_srx_word(file, kind, "");
}

static const char *file_name(struct tp_srx_file *file, const char *name, const char *ending)
{
	g_autofree char *safe =
		g_strcanon(g_strdup(name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_", '_');

	return tp_srx_text(file, "%s%s", safe, ending);
}

static void set_credentials(const struct vpn *vpn, const char *peer)
{
	struct tp_srx_file *file = vpn->system->file;
	const char *certificate =
		tp_srx_word(file, vpn->ike_policy, "certificate local-certificate");
	struct tp_srx_node *secret = tp_srx_peek(file, vpn->ike_policy, "pre-shared-key");

	if (certificate) {
		const char *authority =
			tp_srx_word(file, vpn->ike_policy, "certificate trusted-ca ca-profile")
				?: "authority";

		json_object_update_new(
			vpn->ike, json_pack("{ss s{ss} s[s]}", "certificate",
					    file_name(file, certificate, ".crt"), "private-key",
					    "file", file_name(file, certificate, ".key"),
					    "authorities", file_name(file, authority, ".crt")));
		json_object_update_missing_new(vpn->ike, json_pack("{ss}", "peer-id", peer));
		tp_srx_word(file, vpn->ike_policy, "certificate peer-certificate-type");
		tp_srx_remark(file, TP_SRX_NOTES, vpn->ike_policy->line,
			      "put %s, %s and %s in the state folder",
			      file_name(file, certificate, ".crt"),
			      file_name(file, certificate, ".key"),
			      file_name(file, authority, ".crt"));
	} else if (secret) {
		const char *name = file_name(
			file,
			tp_srx_name(vpn->system, "key", file_name(file, vpn->node->word, ""), NULL),
			".key");

		json_object_set_new(vpn->ike, "pre-shared-key", json_pack("{ss}", "file", name));
		tp_srx_accept(secret);
		tp_srx_remark(file, TP_SRX_NOTES, secret->line,
			      "write the pre-shared key of \"%s\" into %s in the state folder",
			      vpn->node->word, name);
	}
}

/* Each of these returns why there can be no tunnel, or NULL. */
static const char *set_ends(const struct vpn *vpn)
{
	struct tp_srx_file *file = vpn->system->file;
	const char *outer_name = tp_srx_word(file, vpn->gateway, "external-interface");
	const struct tp_srx_unit *outer = outer_name ? tp_srx_unit(vpn->system, outer_name) : NULL;
	struct tp_srx_node *peer = tp_srx_first(tp_srx_peek(file, vpn->gateway, "address"));
	struct tp_srx_node *dynamic = tp_srx_take(file, vpn->gateway, "dynamic");
	struct tp_address address;

	if (!outer || !outer->name)
		return "its external interface was not carried over";
	if (!json_object_get(outer->interface, "addresses"))
		return "its external interface has no address";
	if (peer && !tp_address_parse(peer->word, &address))
		return "a peer is given by its address, and not by a name";
	if (tp_srx_peek(file, vpn->gateway, "xauth") || tp_srx_peek(file, vpn->gateway, "aaa"))
		return "there is no XAuth or EAP";
	for (struct tp_srx_node *spare = peer ? peer->next : NULL; spare; spare = spare->next)
		tp_srx_lack(spare,
			    "a tunnel has one peer; add a second tunnel and a route through both");
	tp_srx_put(vpn->tunnel, "interface", outer->name);
	tp_srx_put(vpn->tunnel, "local", tp_srx_word(file, vpn->gateway, "local-address"));
	tp_srx_put(vpn->tunnel, "peer", peer ? peer->word : "any");
	tp_srx_put(vpn->ike, "local-id",
		   identity_in(file, tp_srx_take(file, vpn->gateway, "local-identity")));
	tp_srx_put(
		vpn->ike, "peer-id",
		identity_in(file, tp_srx_take(file, vpn->gateway, "remote-identity") ?: dynamic));
	if (!peer && !json_object_get(vpn->ike, "peer-id"))
		return "its peer has neither an address nor an identity";
	set_credentials(vpn, peer ? peer->word : "");
	return NULL;
}

static const char *set_algorithms(const struct vpn *vpn)
{
	struct tp_srx_file *file = vpn->system->file;
	const struct tp_srx_node *security = vpn->system->security;
	struct tp_srx_node *secrecy =
		tp_srx_value(file, vpn->ipsec_policy, "perfect-forward-secrecy keys");

	/* IKEv1 makes ESP's keys with the first group. */
	if (tp_srx_group(file, secrecy))
		tp_srx_append(tp_srx_list(vpn->ike, "groups"), tp_srx_group(file, secrecy));
	else if (secrecy)
		return "Turnpike lacks its group for forward secrecy";

	unsigned lifetime = tp_srx_proposals(file, tp_srx_peek(file, security, "ike"),
					     vpn->ike_policy, vpn->ike);
	unsigned key_lifetime = tp_srx_proposals(file, tp_srx_peek(file, security, "ipsec"),
						 vpn->ipsec_policy, vpn->tunnel);

	if (!json_object_get(vpn->ike, "encryption") || !json_object_get(vpn->ike, "groups") ||
	    !json_object_get(vpn->tunnel, "encryption"))
		return "Turnpike can offer none of its proposals";
	json_object_update_new(
		vpn->ike, json_pack("{sb sI sI}", "forward-secrecy", secrecy != NULL, "lifetime",
				    (json_int_t)(lifetime ?: IKE_LIFETIME_S), "key-lifetime",
				    (json_int_t)(key_lifetime ?: KEY_LIFETIME_S)));
	if (tp_srx_names_legacy(vpn->ike) || tp_srx_names_legacy(vpn->tunnel))
		json_object_set_new(vpn->tunnel, "legacy-algorithms", json_true());
	return NULL;
}

static void add_selector(const struct vpn *vpn, struct tp_srx_node *local,
			 struct tp_srx_node *remote)
{
	struct tp_srx_file *file = vpn->system->file;
	struct tp_prefix here, there;

	if (local && remote && tp_srx_prefix(file, local, &here) &&
	    tp_srx_prefix(file, remote, &there))
		json_array_append_new(tp_srx_list(vpn->tunnel, "selectors"),
				      json_pack("{ss ss}", "local", tp_srx_network_text(file, here),
						"remote", tp_srx_network_text(file, there)));
}

static const char *set_selectors(const struct vpn *vpn)
{
	struct tp_srx_file *file = vpn->system->file;
	const struct tp_srx_node *proxy = tp_srx_take(file, vpn->node, "ike proxy-identity");
	const char *service = tp_srx_word(file, proxy, "service");

	add_selector(vpn, tp_srx_value(file, proxy, "local"), tp_srx_value(file, proxy, "remote"));
	TP_SRX_EACH (selector, tp_srx_take(file, vpn->node, "traffic-selector")) {
		add_selector(vpn, tp_srx_value(file, selector, "local-ip"),
			     tp_srx_value(file, selector, "remote-ip"));
		tp_srx_ignore_each(selector, "description preference metric",
				   "a selector has only its prefixes");
		if (tp_srx_unread(selector))
			return "a selector has only prefixes";
	}
	return service && strcmp(service, "any") != 0 ? "a selector has only prefixes" : NULL;
}

static void set_behaviour(const struct vpn *vpn)
{
	struct tp_srx_file *file = vpn->system->file;
	struct tp_srx_node *mode = tp_srx_value(file, vpn->ike_policy, "mode");
	struct tp_srx_node *probes = tp_srx_peek(file, vpn->gateway, "dead-peer-detection");
	unsigned interval = tp_srx_number(file, probes, "interval", UINT16_MAX, 0);
	bool is_second = tp_srx_is(tp_srx_value(file, vpn->gateway, "version"), "v2-only");

	json_object_set_new(vpn->ike, "version", json_integer(is_second ? 2 : 1));
	if (!is_second && tp_srx_is(mode, "aggressive"))
		tp_srx_lack(mode, "there is no aggressive mode; set the peer to main mode, or both "
				  "ends to IKEv2");
	if (g_str_has_prefix(tp_srx_word(file, vpn->node, "establish-tunnels") ?: "",
			     "responder-only"))
		json_object_set_new(vpn->ike, "initiate", json_false());
	if (interval != 0)
		json_object_set_new(vpn->ike, "dead-peer", json_integer(interval));
	if (tp_srx_take(file, vpn->node, "ike no-anti-replay"))
		json_object_set_new(vpn->tunnel, "replay-window", json_integer(0));
	tp_srx_accept(probes);
}

static const char *make_tunnel(struct vpn *vpn, struct tp_srx_unit *unit)
{
	struct tp_srx_system *system = vpn->system;

	vpn->gateway = follow(system, vpn->node, "ike gateway", "ike gateway");
	vpn->ike_policy = follow(system, vpn->gateway, "ike-policy", "ike policy");
	vpn->ipsec_policy = follow(system, vpn->node, "ike ipsec-policy", "ipsec policy");
	if (!unit || !unit->part)
		return unit ? "its interface is in no zone"
			    : "only VPNs that are bound to an interface are translated";
	if (unit->interface)
		return "its interface has a tunnel already; give each peer a unit of its own";
	unit->selectors = tp_srx_peek(system->file, vpn->node, "traffic-selector");
	if (!vpn->ike_policy || !vpn->ipsec_policy)
		return "only VPNs with IKE are translated";
	set_behaviour(vpn);
	return set_selectors(vpn) ?: set_algorithms(vpn) ?: set_ends(vpn);
}

static void translate_vpn(struct tp_srx_system *system, struct tp_srx_node *node)
{
	const char *bound = tp_srx_word(system->file, node, "bind-interface");
	struct tp_srx_unit *unit = bound ? tp_srx_unit(system, bound) : NULL;
	json_auto_t *tunnel = json_object(), *ike = json_object();
	const char *obstacle = make_tunnel(
		&(struct vpn){.system = system, .node = node, .tunnel = tunnel, .ike = ike}, unit);

	if (obstacle || !unit) {
		tp_srx_refuse(node, tp_srx_text(system->file, "the VPN is left out: %s", obstacle));
		return;
	}
	json_object_set(tunnel, "ike", ike);
	tp_srx_add_interface(system, unit, json_pack("{sO}", "tunnel", tunnel));
	tp_srx_trace(system->import, unit->interface, node, TP_SRX_LEAVE_OUT);
}

void tp_srx_translate_tunnels(struct tp_srx_system *system)
{
	TP_SRX_EACH (node, tp_srx_take(system->file, system->security, "ipsec vpn"))
		translate_vpn(system, node);
	for (guint i = 0; i < system->units->len; i++) {
		const struct tp_srx_unit *unit = system->units->pdata[i];

		if (unit->part && !unit->interface && strcmp(unit->physical, "st0") == 0)
			tp_srx_lack(unit->node ?: unit->entry,
				    "no VPN of this interface was carried over");
	}
}
