/* What comes before a rule's options: its action, protocol, addresses and ports. */
#include "inspect/rules/read/draft.h"

#include "base/heap.h"
#include "inspect/rules/ascii.h"

#include <netinet/in.h>

enum {
	ACTION,
	PROTOCOL,
	SOURCES,
	SOURCE_PORTS,
	ARROW,
	DESTINATIONS,
	DESTINATION_PORTS,
	PARTS,
};

static const struct tp_word actions[] = {
	{"alert", TP_RULE_ALERT},       {"pass", TP_RULE_PASS},
	{"drop", TP_RULE_DROP},         {"reject", TP_RULE_REJECT},
	{"rejectsrc", TP_RULE_REJECT},  {"rejectdst", TP_RULE_REJECT},
	{"rejectboth", TP_RULE_REJECT}, {0},
};

static const struct tp_word arrows[] = {{"->", false}, {"<>", true}, {0}};

static const struct protocol {
	const char *name;
	uint16_t transport;
	enum tp_protocol application;
	uint8_t only_family; /* As a bit. */
	bool is_packet_only, is_stream_only;
} protocols[] = {
	{"ip", .transport = TP_ANY_TRANSPORT},
	{"pkthdr", .transport = TP_ANY_TRANSPORT},
	{"ipv4", TP_ANY_TRANSPORT, .only_family = 1 << TP_IPV4},
	{"ip4", TP_ANY_TRANSPORT, .only_family = 1 << TP_IPV4},
	{"ipv6", TP_ANY_TRANSPORT, .only_family = 1 << TP_IPV6},
	{"ip6", TP_ANY_TRANSPORT, .only_family = 1 << TP_IPV6},
	{"tcp", .transport = IPPROTO_TCP},
	{"tcp-pkt", IPPROTO_TCP, .is_packet_only = true},
	{"tcp-stream", IPPROTO_TCP, .is_stream_only = true},
	{"udp", .transport = IPPROTO_UDP},
	{"sctp", .transport = IPPROTO_SCTP},
	{"icmp", .transport = IPPROTO_ICMP},
	{"icmpv4", IPPROTO_ICMP, .only_family = 1 << TP_IPV4},
	{"icmpv6", IPPROTO_ICMP, .only_family = 1 << TP_IPV6},
	{"http", IPPROTO_TCP, .application = TP_PROTOCOL_HTTP},
	{"http1", IPPROTO_TCP, .application = TP_PROTOCOL_HTTP},
	{"dns", TP_ANY_TRANSPORT, .application = TP_PROTOCOL_DNS},
	{"tls", IPPROTO_TCP, .application = TP_PROTOCOL_TLS},
	{"ssh", IPPROTO_TCP, .application = TP_PROTOCOL_SSH},
	{"quic", IPPROTO_UDP, .application = TP_PROTOCOL_QUIC},
	{"ftp", IPPROTO_TCP, .application = TP_PROTOCOL_FTP},
	{"smtp", IPPROTO_TCP, .application = TP_PROTOCOL_SMTP},
	{"smb", IPPROTO_TCP, .application = TP_PROTOCOL_SMB},
};

static const struct protocol *find_protocol(struct tp_draft *draft, const char *name)
{
	for (size_t i = 0; i < TP_COUNT(protocols); i++)
		if (strcasecmp(protocols[i].name, name) == 0)
			return &protocols[i];
	tp_fail(draft->error, "the protocol \"%.64s\" is not supported", name);
	return NULL;
}

bool tp_read_protocol_name(struct tp_draft *draft, const char *name, int *application)
{
	const struct protocol *protocol = find_protocol(draft, name);

	*application = protocol ? protocol->application : TP_PROTOCOL_UNDECIDED;
	if (protocol && protocol->application == TP_PROTOCOL_UNDECIDED)
		return tp_fail(draft->error, "%s is not a protocol of applications", name);
	return protocol;
}

static bool read_protocol(struct tp_draft *draft, const char *name)
{
	const struct protocol *protocol = find_protocol(draft, name);

	if (!protocol)
		return false;
	draft->rule.transport = protocol->transport;
	draft->rule.is_stream_only = protocol->is_stream_only;
	draft->needs_packet = protocol->is_packet_only;
	draft->tests.families =
		protocol->only_family ? protocol->only_family : (1 << TP_FAMILIES) - 1;
	draft->names_protocol = protocol->application != TP_PROTOCOL_UNDECIDED;
	return !draft->names_protocol || tp_limit_protocols(draft, 1 << protocol->application);
}

/* Blanks end a part, except within brackets. */
static char *cut_part(char **rest)
{
	char *part = *rest + strspn(*rest, " \t"), *end = part;

	for (int brackets = 0; *end && (brackets > 0 || !tp_is_space(*end)); end++)
		brackets += (*end == '[') - (*end == ']');
	*rest = *end ? end + 1 : end;
	*end = '\0';
	return part;
}

bool tp_read_header(struct tp_draft *draft, char *text)
{
	struct tp_rule_tests *tests = &draft->tests;
	struct tp_sets *sets = &draft->reader->sets;
	struct tp_error *error = draft->error;
	char *parts[PARTS];
	int action, is_bidirectional;

	for (int i = 0; i < PARTS; i++)
		parts[i] = cut_part(&text);
	if (!*parts[PARTS - 1] || *text)
		return tp_fail(error, "the header is not ACTION PROTOCOL ADDRESSES PORTS -> "
				      "ADDRESSES PORTS");
	if (!tp_read_word(actions, parts[ACTION], &action, error) ||
	    !tp_read_word(arrows, parts[ARROW], &is_bidirectional, error))
		return false;
	draft->rule.action = action;
	draft->rule.is_silent = action == TP_RULE_PASS;
	tests->is_bidirectional = is_bidirectional;
	return read_protocol(draft, parts[PROTOCOL]) &&
	       tp_read_rule_addresses(sets, parts[SOURCES], &tests->sources, error) &&
	       tp_read_rule_ports(sets, parts[SOURCE_PORTS], &tests->source_ports, error) &&
	       tp_read_rule_addresses(sets, parts[DESTINATIONS], &tests->destinations, error) &&
	       tp_read_rule_ports(sets, parts[DESTINATION_PORTS], &tests->destination_ports, error);
}
