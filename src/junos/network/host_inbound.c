#include "junos/network/network.h"

static const struct {
	const char *name, *list, *words;
} services[] = {
	{"ping", "system-services", "ping"},
	{"ssh", "system-services", "ssh"},
	{"dns", "system-services", "dns"},
	{"ntp", "system-services", "ntp"},
	{"snmp", "system-services", "snmp"},
	{"dhcp", "system-services", "dhcp bootp"},
	{"dhcpv6", "system-services", "dhcpv6"},
	{"bgp", "protocols", "bgp"},
	{"ospf", "protocols", "ospf ospf3"},
	{"bfd", "protocols", "bfd"},
	{"rip", "protocols", "rip ripng"},
	{"router-discovery", "protocols", "router-discovery"},
};

static bool admits(struct tp_srx_file *file, const struct tp_srx_node *list, const char *words)
{
	bool is_admitted = false;

	for (struct tp_srx_node *entry = list ? list->first : NULL; entry; entry = entry->next) {
		bool is_named = tp_srx_among(entry->word, words);

		if (!is_named && !tp_srx_among(entry->word, "all any-service"))
			continue;
		tp_srx_accept(entry);
		if (is_named && tp_srx_child(file, entry, "except"))
			return false;
		is_admitted = true;
	}
	return is_admitted;
}

static void account_for_the_rest(struct tp_srx_file *file, const struct tp_srx_node *list)
{
	TP_SRX_EACH (entry, list) {
		if (tp_srx_is(entry, "ike") || tp_srx_child(file, entry, "except"))
			tp_srx_accept(entry);
		else if (!entry->is_covered)
			tp_srx_lack(entry, "Turnpike does not serve this on its ports; it is "
					   "managed over the host's own network");
	}
}

json_t *tp_srx_host_inbound(struct tp_srx_file *file, const struct tp_srx_zone *zone,
			    const struct tp_srx_unit *unit)
{
	/* An interface's own settings replace the zone's. */
	const struct tp_srx_node *settings =
		tp_srx_take(file, unit ? unit->entry : NULL, "host-inbound-traffic")
			?: tp_srx_take(file, zone->node, "host-inbound-traffic");
	json_t *admitted = json_array();

	for (size_t i = 0; i < G_N_ELEMENTS(services); i++)
		if (admits(file, tp_srx_take(file, settings, services[i].list), services[i].words))
			tp_srx_append(admitted, services[i].name);
	account_for_the_rest(file, tp_srx_peek(file, settings, "system-services"));
	account_for_the_rest(file, tp_srx_peek(file, settings, "protocols"));
	if (json_array_size(admitted) > (size_t)tp_srx_has(admitted, "ping"))
		tp_srx_remark(file, TP_SRX_NOTES, 0,
			      "of the host-inbound services only ping is answered, until an "
			      "interface gets a \"tap\" and the host runs the daemon");
	return admitted;
}
