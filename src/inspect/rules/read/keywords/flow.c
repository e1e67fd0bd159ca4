/* The keywords that ask about a flow as a whole. */
#include "inspect/rules/read/draft.h"

#include <netinet/in.h>

enum flow_option {
	TO_SERVER,
	TO_CLIENT,
	ESTABLISHED,
	NOT_ESTABLISHED,
	STATELESS,
	ONLY_STREAM,
	NO_STREAM,
	ONLY_FRAGMENTS,
	NO_FRAGMENTS,
};

static const struct tp_word flow_options[] = {
	{"to_server", TO_SERVER},     {"from_client", TO_SERVER},
	{"to_client", TO_CLIENT},     {"from_server", TO_CLIENT},
	{"established", ESTABLISHED}, {"not_established", NOT_ESTABLISHED},
	{"stateless", STATELESS},     {"only_stream", ONLY_STREAM},
	{"no_stream", NO_STREAM},     {"only_frag", ONLY_FRAGMENTS},
	{"no_frag", NO_FRAGMENTS},    {0},
};

static const struct tp_word transports[] = {
	{"icmp", IPPROTO_ICMP},        {"igmp", IPPROTO_IGMP}, {"tcp", IPPROTO_TCP},
	{"udp", IPPROTO_UDP},          {"ipv6", IPPROTO_IPV6}, {"gre", IPPROTO_GRE},
	{"esp", IPPROTO_ESP},          {"ah", IPPROTO_AH},     {"pim", IPPROTO_PIM},
	{"ipv6-icmp", IPPROTO_ICMPV6}, {"sctp", IPPROTO_SCTP}, {0},
};

static bool require(struct tp_draft *draft, enum tp_quantity quantity, bool truth)
{
	return tp_add_check(draft,
			    (struct tp_check){quantity, .comparison = {truth, truth, false}});
}

static bool apply_flow_option(struct tp_draft *draft, enum flow_option option)
{
	draft->reads_each_packet |= option > TO_CLIENT;
	draft->rule.is_stream_only |= option == ONLY_STREAM;
	draft->needs_packet |= option == NO_STREAM;
	if (option <= TO_CLIENT)
		return tp_limit_directions(draft, option == TO_SERVER ? TP_REQUESTS : TP_RESPONSES);
	if (option <= NOT_ESTABLISHED)
		return require(draft, TP_FLOW_ESTABLISHED, option == ESTABLISHED);
	return option < ONLY_FRAGMENTS ||
	       require(draft, TP_PACKET_FRAGMENTED, option == ONLY_FRAGMENTS);
}

static bool read_flow(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	for (int option; value;)
		if (!tp_read_word(flow_options, tp_cut(&value, ","), &option, draft->error) ||
		    !apply_flow_option(draft, option))
			return false;
	return true;
}

static bool read_stream_size(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	enum {
		BOTH = -1
	};
	static const struct tp_word sides[] = {
		{"client", TP_FLOW_CLIENT_BYTES},
		{"server", TP_FLOW_SERVER_BYTES},
		{"either", TP_FLOW_EITHER_BYTES},
		{"both", BOTH},
		{0},
	};
	struct tp_check check = {0};
	int side;

	if (!tp_read_word(sides, tp_cut(&value, ","), &side, draft->error))
		return false;

	char *comma = value ? strchr(value, ',') : NULL;

	if (!comma)
		return tp_fail(draft->error, "the form is SIDE,RELATION,NUMBER");
	*comma = ' ';
	if (!tp_read_comparison(tp_trim(value), tp_read_integer, UINT32_MAX, &check.comparison,
				draft->error))
		return false;
	draft->reads_each_packet = true;
	check.quantity = TP_FLOW_CLIENT_BYTES;
	if (side == BOTH && !tp_add_check(draft, check))
		return false;
	check.quantity = side == BOTH ? TP_FLOW_SERVER_BYTES : side;
	return tp_add_check(draft, check);
}

static bool read_transport_number(const char *text, int64_t least, int64_t most, int64_t *value,
				  struct tp_error *error)
{
	const struct tp_word *word = tp_find_word(transports, text);

	if (!word)
		return tp_read_integer(text, least, most, value, error);
	*value = word->meaning;
	return true;
}

static bool read_transport(struct tp_draft *draft, char *value, int quantity)
{
	struct tp_check check = {.quantity = quantity};
	const struct tp_comparison *wanted = &check.comparison;

	if (!tp_unquote_if_quoted(&value, draft->error) ||
	    !tp_read_comparison(value, read_transport_number, UINT8_MAX, &check.comparison,
				draft->error))
		return false;
	if (draft->rule.transport == TP_ANY_TRANSPORT && !wanted->is_negated &&
	    wanted->least == wanted->most)
		draft->rule.transport =
			wanted->least == IPPROTO_ICMPV6 ? IPPROTO_ICMP : (uint16_t)wanted->least;
	draft->needs_packet = true;
	return tp_add_check(draft, check);
}

static bool read_application(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	bool is_negated = tp_take(&value, "!");
	int protocol = TP_PROTOCOL_OTHER;

	if (strcmp(value, "failed") != 0 && !tp_read_protocol_name(draft, value, &protocol))
		return false;
	draft->has_protocol_keyword = true;
	return tp_limit_protocols(draft, is_negated
						 ? ~(1U << protocol | 1U << TP_PROTOCOL_UNDECIDED)
						 : 1U << protocol);
}

const struct tp_keyword tp_flow_keywords[] = {
	{"flow", read_flow, TP_WITH_VALUE, 0},
	{"stream_size", read_stream_size, TP_WITH_VALUE, 0},
	{"ip_proto", read_transport, TP_WITH_VALUE, TP_FLOW_TRANSPORT},
	{"app-layer-protocol", read_application, TP_WITH_VALUE, 0},
	{0},
};
