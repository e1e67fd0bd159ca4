#include "junos/values.h"

#include "base/number.h"

static const char port_names[] =
	"afs=1483 bgp=179 biff=512 bootpc=68 bootps=67 cmd=514 cvspserver=2401 dhcp=67 domain=53 "
	"eklogin=2105 ekshell=2106 exec=512 finger=79 ftp=21 ftp-data=20 http=80 https=443 "
	"ident=113 imap=143 kerberos-sec=88 klogin=543 kpasswd=761 krb-prop=754 krbupdate=760 "
	"kshell=544 ldap=389 ldp=646 login=513 mobileip-agent=434 mobilip-mn=435 msdp=639 "
	"netbios-dgm=138 netbios-ns=137 netbios-ssn=139 nfsd=2049 nntp=119 ntalk=518 ntp=123 "
	"pop3=110 pptp=1723 printer=515 radacct=1813 radius=1812 rip=520 rkinit=2108 smtp=25 "
	"snmp=161 snmptrap=162 snpp=444 socks=1080 ssh=22 sunrpc=111 syslog=514 tacacs=49 "
	"tacacs-ds=65 talk=517 telnet=23 tftp=69 timed=525 who=513 xdmcp=177 zephyr-clt=2103 "
	"zephyr-hm=2104 zephyr-srv=2102";
static const char protocol_names[] =
	"hop-by-hop=0 icmp=1 igmp=2 ipip=4 tcp=6 egp=8 udp=17 ipv6=41 routing=43 fragment=44 "
	"rsvp=46 gre=47 esp=50 ah=51 icmp6=58 icmpv6=58 no-next-header=59 dstopts=60 ospf=89 "
	"pim=103 vrrp=112 sctp=132";
static const char icmp_names[] =
	"echo-reply=0 unreachable=3 source-quench=4 redirect=5 echo-request=8 "
	"router-advertisement=9 router-solicit=10 time-exceeded=11 parameter-problem=12 "
	"timestamp=13 timestamp-reply=14 info-request=15 info-reply=16 mask-request=17 "
	"mask-reply=18";
static const char icmpv6_names[] =
	"destination-unreachable=1 packet-too-big=2 time-exceeded=3 parameter-problem=4 "
	"echo-request=128 echo-reply=129 membership-query=130 membership-report=131 "
	"membership-termination=132 router-solicit=133 router-advertisement=134 "
	"neighbor-solicit=135 neighbor-advertisement=136 redirect=137 router-renumbering=138 "
	"node-information-request=139 node-information-reply=140 mldv2=143";

const char *tp_srx_look_up(struct tp_srx_file *file, const char *table, const char *word)
{
	size_t length = strlen(word);

	while (*table != '\0') {
		size_t key = strcspn(table, "="), pair = strcspn(table, " ");

		if (key == length && strncmp(table, word, length) == 0)
			return tp_srx_text(file, "%.*s", (int)(pair - key - 1), table + key + 1);
		table += pair + (table[pair] == ' ');
	}
	return NULL;
}

static bool fail(struct tp_srx_file *file, const struct tp_srx_node *node, const char *kind)
{
	tp_srx_remark(file, TP_SRX_ERROR, node->line, "\"%s\" is not %s", node->word, kind);
	return false;
}

/* As in "10.0.1.0/255.255.255.0". */
static bool parse_masked(const char *word, const char *slash, struct tp_prefix *out)
{
	struct tp_address mask;

	if (!tp_address_parse_part(word, (size_t)(slash - word), &out->address) ||
	    !tp_address_parse(slash + 1, &mask) || out->address.family != TP_IPV4 ||
	    mask.family != TP_IPV4)
		return false;

	uint32_t hosts = ~(uint32_t)mask.value;

	out->length = (uint8_t)__builtin_popcount(~hosts);
	return (hosts & (hosts + 1)) == 0;
}

bool tp_srx_prefix(struct tp_srx_file *file, struct tp_srx_node *node, struct tp_prefix *out)
{
	const char *slash = strchr(tp_srx_mark(node)->word, '/');

	if (tp_prefix_parse(node->word, out) || (slash && parse_masked(node->word, slash, out)))
		return true;
	/* Junos completes "10/8". */
	for (int missing = 1; slash && missing <= 3; missing++)
		if (tp_prefix_parse(tp_srx_text(file, "%.*s%.*s%s", (int)(slash - node->word),
						node->word, 2 * missing, ".0.0.0", slash),
				    out))
			return true;
	return fail(file, node, "an address or a prefix");
}

bool tp_srx_span(struct tp_srx_file *file, struct tp_srx_node *node, enum tp_family *family,
		 struct tp_range *out)
{
	struct tp_srx_node *end = tp_srx_value(file, node, "to");
	struct tp_prefix low, high;

	if (!tp_srx_prefix(file, node, &low) || !tp_srx_prefix(file, end ?: node, &high))
		return false;
	*family = low.address.family;
	*out = end ? (struct tp_range){low.address.value, high.address.value}
		   : (struct tp_range){tp_prefix_first(low), tp_prefix_last(low)};
	return (high.address.family == *family && out->first <= out->last) ||
	       fail(file, node, "the lower end of its range");
}

static bool read_number(struct tp_srx_file *file, const char *names, const char *word,
			uint32_t most, tp_u128 *out)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(tp_srx_look_up(file, names, word) ?: word, 10, 0, most,
					&number, NULL))
		return false;
	*out = number;
	return true;
}

static bool read_range(struct tp_srx_file *file, struct tp_srx_node *node, const char *names,
		       uint32_t most, struct tp_range *out)
{
	const char *low = tp_srx_mark(node)->word, *high = tp_srx_word(file, node, "to") ?: low;
	const char *dash = g_ascii_isdigit(*low) ? strchr(low, '-') : NULL;

	if (dash) {
		low = tp_srx_text(file, "%.*s", (int)(dash - low), low);
		high = dash + 1;
	}
	return read_number(file, names, low, most, &out->first) &&
	       read_number(file, names, high, most, &out->last) && out->first <= out->last;
}

bool tp_srx_ports(struct tp_srx_file *file, struct tp_srx_node *node, struct tp_range *out)
{
	return read_range(file, node, port_names, UINT16_MAX, out) ||
	       fail(file, node, "a port or a range of ports");
}

bool tp_srx_protocols(struct tp_srx_file *file, struct tp_srx_node *node, struct tp_range *out)
{
	return read_range(file, node, protocol_names, UINT8_MAX, out) ||
	       fail(file, node, "a protocol");
}

bool tp_srx_icmp_types(struct tp_srx_file *file, struct tp_srx_node *node, unsigned protocol,
		       struct tp_range *out)
{
	return read_range(file, node, protocol == TP_SRX_ICMP ? icmp_names : icmpv6_names,
			  UINT8_MAX, out) ||
	       fail(file, node, "an ICMP type");
}

const char *tp_srx_network_text(struct tp_srx_file *file, struct tp_prefix prefix)
{
	prefix.address.value = tp_prefix_first(prefix);
	return tp_srx_text(file, "%s", tp_prefix_text(prefix).text);
}

const char *tp_srx_span_text(struct tp_srx_file *file, enum tp_family family, struct tp_range span)
{
	struct tp_prefix prefix = {{span.first, family}, (uint8_t)tp_family_bits(family)};

	if (span.first == span.last)
		return tp_srx_text(file, "%s", tp_address_text(prefix.address).text);
	for (tp_u128 hosts = span.first ^ span.last; hosts != 0; hosts >>= 1)
		prefix.length--;
	if (tp_prefix_first(prefix) == span.first && tp_prefix_last(prefix) == span.last)
		return tp_srx_network_text(file, prefix);
	return tp_srx_text(file, "%s-%s", tp_address_text(prefix.address).text,
			   tp_address_text((struct tp_address){span.last, family}).text);
}

const char *tp_srx_range_text(struct tp_srx_file *file, struct tp_range range)
{
	if (range.first == range.last)
		return tp_srx_text(file, "%u", (unsigned)range.first);
	return tp_srx_text(file, "%u-%u", (unsigned)range.first, (unsigned)range.last);
}

const char *tp_srx_service_text(struct tp_srx_file *file, unsigned protocol,
				const struct tp_range *numbers)
{
	const char *number = tp_srx_text(file, "%u", protocol);

	if (!numbers)
		return tp_srx_text(file, "ip/%s", number);
	return tp_srx_text(file, "%s/%s",
			   tp_srx_look_up(file, "1=icmp 6=tcp 17=udp 58=icmpv6", number),
			   tp_srx_range_text(file, *numbers));
}
