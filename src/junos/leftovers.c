#include "junos/leftovers.h"

#define IGNORED(reason) \
	{ \
		TP_SRX_IGNORED, reason \
	}
#define LACKING(reason) \
	{ \
		TP_SRX_UNSUPPORTED, reason \
	}
#define UNSAFE(reason) \
	{ \
		TP_SRX_UNSAFE, reason \
	}

#define NETWORK \
	"interfaces protocols routing-options forwarding-options vlans bridge-domains " \
	"switch-options"

/* The first that fits decides. Each of a path's steps lists the words that fit there, and an empty
 * one takes any. */
static const struct rule {
	const char *path[5];
	struct tp_srx_verdict verdict;
} rules[] = {
	{{"version"}, IGNORED("it is about Junos itself")},
	{{"system", "services", "dhcp dhcp-local-server dns"},
	 LACKING("run a DHCP or DNS server on the host, behind a tap")},
	{{"system snmp event-options accounting-options"},
	 IGNORED("the host is set up and managed as any Linux is")},
	{{"chassis", "high-availability"},
	 LACKING("multinode high availability is not translated; set up a pair by hand")},
	{{"chassis poe smtp"}, IGNORED("it is about the SRX's hardware")},
	{{"protocols", "lldp lldp-med l2-learning"},
	 IGNORED("it plays no part in what is forwarded")},
	{{"protocols", "router-advertisement"}, LACKING("run radvd on the host, behind a tap")},
	{{"protocols", "bgp ospf ospf3 rip ripng isis bfd"},
	 LACKING("routing protocols are FRR's")},
	{{"policy-options"}, LACKING("routing policy is FRR's")},
	{{"routing-options",
	  "router-id autonomous-system aggregate generate graceful-restart forwarding-table"},
	 LACKING("routing protocols are FRR's")},
	{{"forwarding-options", "dhcp-relay helpers"},
	 LACKING("run a DHCP relay on the host, behind a tap")},
	{{"class-of-service"},
	 LACKING("classes of service are not translated; give policies a \"bandwidth\"")},
	{{"access"},
	 LACKING("accounts and address pools are not translated; see the key \"users\"")},
	{{"services", "rpm ip-monitoring"}, LACKING("there are no probes that change routes")},
	{{"security", "log application-tracking traceoptions ssh-known-hosts datapath-debug "
		      "distribution-profile resource-manager"},
	 IGNORED("Turnpike has its own logs and tuning")},
	{{"security", "", "traceoptions"}, IGNORED("Turnpike has its own logs and tuning")},
	{{"security", "forwarding-options", "resource-manager"},
	 IGNORED("Turnpike has its own logs and tuning")},
	{{"security", "pki certificates"}, LACKING("a tunnel names the files of its certificates")},
	{{"security", "ike ipsec"},
	 LACKING("Turnpike has nothing like it, or no tunnel that was carried over uses it")},
	{{"security", "flow", "allow-dns-reply allow-embedded-icmp allow-reverse-ecmp"},
	 LACKING("only what belongs to a session passes")},
	{{"security", "flow", "tcp-session", "no-syn-check-in-tunnel"},
	 LACKING("give the tunnels' policies a \"relax\"")},
	{{"security", "screen"}, UNSAFE("Turnpike has no such screen")},
	{{"security", "idp"},
	 UNSAFE("intrusions are found with Suricata's rules; see the key \"ips\"")},
	{{"security", "utm application-firewall"},
	 UNSAFE("it is not translated; see a policy's \"filter\" and \"application\"")},
	{{"security firewall applications schedulers services"},
	 UNSAFE("Turnpike has nothing like it, or it is not valid here")},
	{{NETWORK}, LACKING("Turnpike has nothing like it")},
};

/* These keep traffic out, wherever in the network's settings they stand. */
static const char guards[] =
	"filter simple-filter source-address-filter source-filtering accept-source-mac dot1x flow "
	"martians access-security dhcp-security interface-mac-limit private-vlan isolated-vlan "
	"community-vlans no-local-switching";

static bool is_guard(const char *const *words, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (tp_srx_among(words[i], guards))
			return true;
	return false;
}

static bool fits(const struct rule *rule, const char *const *words, size_t count)
{
	for (size_t i = 0; rule->path[i]; i++)
		if (i == count ||
		    (*rule->path[i] != '\0' && !tp_srx_among(words[i], rule->path[i])))
			return false;
	return true;
}

struct tp_srx_verdict tp_srx_leftover(const struct tp_srx_node *node)
{
	const char *path[TP_SRX_MAX_DEPTH + 1], **words = path + G_N_ELEMENTS(path);
	size_t count = 0;

	for (; node->parent; node = node->parent, count++)
		*--words = node->word;
	while (count > 2 && tp_srx_among(words[0], "logical-systems tenants routing-instances")) {
		words += 2;
		count -= 2;
	}
	if (count > 0 && tp_srx_among(words[0], NETWORK) && is_guard(words, count))
		return (struct tp_srx_verdict)UNSAFE("Turnpike does not keep out what this does");
	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
		if (fits(&rules[i], words, count))
			return rules[i].verdict;
	return (struct tp_srx_verdict)UNSAFE("it is not known what this does");
}
