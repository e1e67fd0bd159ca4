#include "config/predefined.h"

#include "base/heap.h"
#include "config/gateway.h"

enum {
	/* A phone is called through the session of its registration, which lasts this long. */
	SIP_TIMEOUT_S = 3600
};

static const struct {
	const char *name;
	const char *match[2];
} services[] = {
	{"bgp", {"tcp/179"}},
	{"dhcp", {"udp/67-68"}},
	{"dns", {"udp/53", "tcp/53"}},
	{"dns-over-tls", {"tcp/853"}},
	{"esp", {"ip/50"}},
	{"ftp", {"tcp/21"}},
	{"gre", {"ip/47"}},
	{"http", {"tcp/80"}},
	{"https", {"tcp/443"}},
	{"icmp", {"ip/1"}},
	{"icmpv6", {"ip/58"}},
	{"ike", {"udp/500", "udp/4500"}},
	{"imap", {"tcp/143"}},
	{"imaps", {"tcp/993"}},
	{"kerberos", {"udp/88", "tcp/88"}},
	{"ldap", {"tcp/389"}},
	{"ldaps", {"tcp/636"}},
	{"mysql", {"tcp/3306"}},
	{"ntp", {"udp/123"}},
	{"ping", {"icmp/8", "icmpv6/128"}},
	{"pop3", {"tcp/110"}},
	{"pop3s", {"tcp/995"}},
	{"postgresql", {"tcp/5432"}},
	{"quic", {"udp/443"}},
	{"radius", {"udp/1812-1813"}},
	{"rdp", {"tcp/3389"}},
	{"sctp", {"ip/132"}},
	{"sip", {"udp/5060", "tcp/5060"}},
	{"smb", {"tcp/445"}},
	{"smtp", {"tcp/25"}},
	{"smtps", {"tcp/465"}},
	{"snmp", {"udp/161"}},
	{"ssh", {"tcp/22"}},
	{"submission", {"tcp/587"}},
	{"syslog", {"udp/514"}},
	{"tcp", {"ip/6"}},
	{"telnet", {"tcp/23"}},
	{"tftp", {"udp/69"}},
	{"traceroute", {"udp/33434-33534"}},
	{"udp", {"ip/17"}},
};

json_t *tp_predefined_services(void)
{
	json_t *map = json_object();

	for (size_t i = 0; i < TP_COUNT(services); i++) {
		const char *const *match = services[i].match;

		json_object_set_new(map, services[i].name,
				    json_pack("{s[ss*]}", "match", match[0], match[1]));
	}
	for (enum tp_gateway gateway = TP_GATEWAY_FTP; gateway < TP_GATEWAYS; gateway++) {
		const char *name = tp_gateway_name(gateway);

		json_object_set_new(json_object_get(map, name), "gateway", json_string(name));
	}
	json_object_set_new(json_object_get(map, "sip"), "timeout", json_integer(SIP_TIMEOUT_S));
	return map;
}
