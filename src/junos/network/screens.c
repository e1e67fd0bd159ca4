#include "junos/network/network.h"

enum {
	/* An SRX's scan is 10 attempts within its threshold, in microseconds. Turnpike's threshold
	 * is the attempts within 5 s, so the same rate is this over the SRX's. */
	SCAN_RATE = 10 * 5000000,
	MOST_SCAN = 100000,
	MOST_FLOOD = 100000000,
};

static const struct screen {
	const char *path, *name;
	const char *threshold; /* Its path from there, or NULL if the screen does not count. */
	unsigned usual, most;
	bool is_interval;
} screens[] = {
	{"icmp flood", "icmp-flood", "threshold", 1000, MOST_FLOOD, false},
	{"udp flood", "udp-flood", "threshold", 1000, MOST_FLOOD, false},
	{"tcp syn-flood", "syn-flood", "attack-threshold", 200, MOST_FLOOD, false},
	{"icmp ip-sweep", "address-sweep", "threshold", 5000, MOST_SCAN, true},
	{"tcp tcp-sweep", "address-sweep", "threshold", 5000, MOST_SCAN, true},
	{"udp udp-sweep", "address-sweep", "threshold", 5000, MOST_SCAN, true},
	{"tcp port-scan", "port-scan", "threshold", 5000, MOST_SCAN, true},
	{"udp port-scan", "port-scan", "threshold", 5000, MOST_SCAN, true},
	{"limit-session source-ip-based", "source-sessions", "", 128, MOST_FLOOD, false},
	{"limit-session destination-ip-based", "destination-sessions", "", 128, MOST_FLOOD, false},
	{"ip ipv6-extension-header-limit", "header-chain", "", 8, 8, false},
	{.path = "ip spoofing", "spoofing"},
	{.path = "tcp land", "land"},
	{.path = "tcp syn-fin", "tcp-flags"},
	{.path = "tcp fin-no-ack", "tcp-flags"},
	{.path = "tcp tcp-no-flag", "tcp-flags"},
	{.path = "ip tear-drop", "bad-fragments"},
	{.path = "icmp ping-death", "bad-fragments"},
	{.path = "ip source-route-option", "source-route"},
	{.path = "ip loose-source-route-option", "source-route"},
	{.path = "ip strict-source-route-option", "source-route"},
	{.path = "ip bad-option", "ip-options"},
	{.path = "ip record-route-option", "ip-options"},
	{.path = "ip security-option", "ip-options"},
	{.path = "ip stream-option", "ip-options"},
	{.path = "ip timestamp-option", "ip-options"},
};

/* Where several of the SRX's become one, the strictest holds. */
static void add_counting(struct tp_srx_file *file, json_t *all, const struct screen *screen,
			 const struct tp_srx_node *node, const char *action)
{
	unsigned given = tp_srx_number(file, node, screen->threshold, UINT32_MAX, screen->usual);
	unsigned threshold = screen->is_interval ? SCAN_RATE / MAX(given, 1) : given;
	const json_t *earlier = json_object_get(json_object_get(all, screen->name), "threshold");

	threshold =
		CLAMP(threshold, 1, earlier ? (unsigned)json_integer_value(earlier) : screen->most);
	json_object_set_new(all, screen->name,
			    json_pack("{si ss}", "threshold", (int)threshold, "action", action));
}

json_t *tp_srx_screens(struct tp_srx_system *system, const struct tp_srx_zone *zone)
{
	struct tp_srx_file *file = system->file;
	const struct tp_srx_node *name = tp_srx_value(file, zone->node, "screen");
	struct tp_srx_node *option =
		name ? tp_srx_child(file, tp_srx_peek(file, system->security, "screen ids-option"),
				    name->word)
		     : NULL;

	if (!option) {
		if (name)
			tp_srx_undefined(file, "screen", name);
		return NULL;
	}

	const char *action = tp_srx_take(file, option, "alarm-without-drop") ? "alarm" : "drop";
	const struct tp_srx_node *flood = tp_srx_peek(file, option, "tcp syn-flood");
	json_t *all = json_object();

	g_hash_table_insert(system->objects, option, g_new0(struct tp_srx_object, 1));
	for (const struct screen *screen = screens; screen < screens + G_N_ELEMENTS(screens);
	     screen++) {
		const struct tp_srx_node *node = tp_srx_take(file, option, screen->path);

		if (node && screen->threshold)
			add_counting(file, all, screen, node, action);
		else if (node)
			tp_srx_put(all, screen->name, action);
	}
	tp_srx_ignore_each(option, "description", "a zone's screens have no name or description");
	tp_srx_ignore_each(flood, "alarm-threshold timeout queue-size",
			   "SYN cookies keep no queue, and raise the alarm when they begin");
	tp_srx_lack(tp_srx_peek(file, flood, "source-threshold"),
		    "SYN cookies answer a flood from any number of sources");
	tp_srx_lack(tp_srx_peek(file, flood, "destination-threshold"),
		    "SYNs are counted for the whole zone");
	tp_srx_lack(tp_srx_peek(file, flood, "white-list"), "nobody is exempt from a screen");
	tp_srx_ignore(tp_srx_peek(file, option, "ip ipv6-malformed-header"),
		      "malformed packets are always dropped");
	return all;
}
