/* The keywords that ask about the headers of one packet. */
#include "inspect/rules/read/draft.h"

#include "inspect/rules/ascii.h"

static bool add(struct tp_draft *draft, struct tp_check check)
{
	draft->needs_packet = draft->reads_each_packet = true;
	return tp_add_check(draft, check);
}

static bool read_number(struct tp_draft *draft, char *value, int quantity)
{
	struct tp_check check = {.quantity = quantity};

	return tp_unquote_if_quoted(&value, draft->error) &&
	       tp_read_comparison(value, tp_read_integer, UINT32_MAX, &check.comparison,
				  draft->error) &&
	       add(draft, check);
}

static bool read_truth(struct tp_draft *draft, char *value TP_UNUSED, int quantity)
{
	return add(draft, (struct tp_check){quantity, .comparison = {true, true, false}});
}

/* `letters` names the bits from the lowest up. */
static bool read_letters(struct tp_draft *draft, const char *text, const char *letters,
			 int64_t *bits, char *mode)
{
	for (; text && *text; text++) {
		/* The two highest of TCP's flags were once reserved, and had numbers. */
		int letter = *text == '1' ? 'c' : *text == '2' ? 'e' : tp_lower(*text);
		const char *place = strchr(letters, letter);

		if (place)
			*bits |= 1 << (place - letters);
		else if (mode && !*mode && strchr("+*!", *text))
			*mode = *text;
		else if (*text != '0' && *text != ' ')
			return tp_fail(draft->error, "there is no flag \"%c\"", *text);
	}
	return true;
}

static bool read_flags(struct tp_draft *draft, char *value, int quantity)
{
	const char *letters = quantity == TP_PACKET_TCP_FLAGS ? "fsrpauec" : "mdr";
	int64_t wanted = 0, ignored = 0;
	char mode = '\0';

	if (!read_letters(draft, tp_cut(&value, ","), letters, &wanted, &mode) ||
	    !read_letters(draft, value, letters, &ignored, NULL))
		return false;
	if (wanted != 0 && mode)
		ignored |= ~wanted;
	if (mode == '*') /* Any of them. */
		wanted = 0;

	struct tp_comparison comparison = {wanted, wanted, mode == '*' || mode == '!'};

	return add(draft, (struct tp_check){quantity, 0, ignored, comparison});
}

static bool read_ip_option(struct tp_draft *draft, char *value, int quantity)
{
	enum {
		ANY = -1
	};
	static const struct tp_word options[] = {
		{"eol", 0}, {"nop", 1},   {"sec", 2},  {"lsrr", 3},  {"ts", 4}, {"esec", 5},
		{"rr", 7},  {"satid", 8}, {"ssrr", 9}, {"any", ANY}, {0},
	};
	int number;

	return tp_read_word(options, value, &number, draft->error) &&
	       add(draft, (struct tp_check){
				  .quantity = quantity,
				  .ignored_bits = number == ANY ? 0 : ~(UINT64_C(1) << number),
				  .comparison.is_negated = true,
			  });
}

const struct tp_keyword tp_packet_keywords[] = {
	{"dsize", read_number, TP_WITH_VALUE, TP_PACKET_PAYLOAD_SIZE},
	{"sameip", read_truth, TP_BARE, TP_PACKET_SAME_ADDRESSES},
	{"ttl", read_number, TP_WITH_VALUE, TP_PACKET_TTL},
	{"id", read_number, TP_WITH_VALUE, TP_PACKET_ID},
	{"tos", read_number, TP_WITH_VALUE, TP_PACKET_TOS},
	{"fragbits", read_flags, TP_WITH_VALUE, TP_PACKET_FRAGMENT_BITS},
	{"ipopts", read_ip_option, TP_WITH_VALUE, TP_PACKET_IP_OPTIONS},
	{"flags", read_flags, TP_WITH_VALUE, TP_PACKET_TCP_FLAGS},
	{"tcp.flags", read_flags, TP_WITH_VALUE, TP_PACKET_TCP_FLAGS},
	{"seq", read_number, TP_WITH_VALUE, TP_PACKET_TCP_SEQUENCE},
	{"tcp.seq", read_number, TP_WITH_VALUE, TP_PACKET_TCP_SEQUENCE},
	{"ack", read_number, TP_WITH_VALUE, TP_PACKET_TCP_ACKNOWLEDGEMENT},
	{"tcp.ack", read_number, TP_WITH_VALUE, TP_PACKET_TCP_ACKNOWLEDGEMENT},
	{"window", read_number, TP_WITH_VALUE, TP_PACKET_TCP_WINDOW},
	{"tcp.window", read_number, TP_WITH_VALUE, TP_PACKET_TCP_WINDOW},
	{"tcp.mss", read_number, TP_WITH_VALUE, TP_PACKET_TCP_MSS},
	{"itype", read_number, TP_WITH_VALUE, TP_PACKET_ICMP_TYPE},
	{"icode", read_number, TP_WITH_VALUE, TP_PACKET_ICMP_CODE},
	{"icmp_id", read_number, TP_WITH_VALUE, TP_PACKET_ICMP_ID},
	{"icmp_seq", read_number, TP_WITH_VALUE, TP_PACKET_ICMP_SEQUENCE},
	{"icmpv6.mtu", read_number, TP_WITH_VALUE, TP_PACKET_ICMPV6_MTU},
	{0},
};
