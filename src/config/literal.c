#include "config/literal.h"

#include "base/heap.h"
#include "base/number.h"
#include "config/model.h"
#include "config/report.h"

#include <netinet/in.h>
#include <string.h>

static const char *const any_of_family[TP_FAMILIES] = {"any-ipv4", "any-ipv6"};

static bool means_all_of(const char *text, enum tp_family family)
{
	return strcmp(text, "any") == 0 || strcmp(text, any_of_family[family]) == 0;
}

/* FIRST-LAST, or one address as both. */
static bool parse_address_range(const char *text, struct tp_address *first, struct tp_address *last)
{
	const char *dash = strchrnul(text, '-');

	if (!tp_address_parse_part(text, (size_t)(dash - text), first))
		return false;
	*last = *first;
	return *dash == '\0' || tp_address_parse(dash + 1, last);
}

/* The same for numbers, which must ascend. */
static bool parse_number_range(const char *text, uint32_t max, struct tp_range *out)
{
	const char *dash = strchrnul(text, '-');
	uint32_t first, last;

	if (!tp_number_parse(text, (size_t)(dash - text), max, &first))
		return false;
	last = first;
	if (*dash == '-' && !tp_number_parse(dash + 1, strlen(dash + 1), max, &last))
		return false;
	*out = (struct tp_range){first, last};
	return first <= last;
}

bool tp_is_literal(const char *text)
{
	struct tp_address first, last;

	return means_all_of(text, TP_IPV4) || means_all_of(text, TP_IPV6) ||
	       parse_address_range(text, &first, &last);
}

const char *tp_name_of_kind(const char *text, const char *kind)
{
	size_t length = strlen(kind);

	return strncmp(text, kind, length) == 0 && text[length] == '/' ? text + length + 1 : NULL;
}

bool tp_read_address(const struct tp_node *node, struct tp_address *out)
{
	const char *text = tp_node_text(node);

	if (text == NULL)
		return false;
	return tp_address_parse(text, out) ||
	       tp_complain(node, "\"%s\" is not an IP address", text);
}

bool tp_read_network(const struct tp_node *node, struct tp_prefix *out)
{
	const char *text = tp_node_text(node);
	struct tp_prefix written;

	if (text == NULL)
		return false;
	if (!tp_prefix_parse(text, &written))
		return tp_complain(node, "\"%s\" is not an IP address or prefix", text);
	*out = written;
	out->address.value = tp_prefix_first(written);
	if (out->address.value != written.address.value)
		return tp_complain(node, "%s has host bits set; did you mean the network %s?", text,
				   tp_prefix_text(*out).text);
	return true;
}

bool tp_read_unicast_mac(const struct tp_node *node, struct tp_mac *out)
{
	static const struct tp_mac zero;
	const char *text = tp_node_text(node);

	if (text == NULL)
		return false;
	if (!tp_mac_parse(text, out))
		return tp_complain(node, "\"%s\" is not a MAC address such as 02:00:00:00:00:01",
				   text);
	if ((out->bytes[0] & 1) != 0 || memcmp(out, &zero, sizeof(zero)) == 0)
		return tp_complain(node, "%s is not a unicast MAC address", text);
	return true;
}

bool tp_read_ports(const struct tp_node *node, struct tp_range *out)
{
	const char *text = tp_node_text(node);

	if (text == NULL) {
		out->first = out->last = tp_node_number(node);
		return node->fits;
	}
	return parse_number_range(text, UINT16_MAX, out) ||
	       tp_complain(node, "\"%s\" is not a port up to 65535 or a rising range of them",
			   text);
}

static bool add_any(const char *text, struct tp_address_set *set)
{
	bool added = false;

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		if (means_all_of(text, family)) {
			tp_range_set_add(&set->of[family], 0, tp_family_last(family));
			added = true;
		}
	}
	return added;
}

bool tp_read_addresses(const struct tp_node *node, struct tp_address_set *set)
{
	const char *text = tp_node_text(node);
	struct tp_address first, last;
	struct tp_prefix prefix = {0};

	if (text == NULL)
		return false;
	if (add_any(text, set))
		return true;
	if (strchr(text, '/') != NULL) {
		if (!tp_read_network(node, &prefix))
			return false;
		tp_range_set_add(&set->of[prefix.address.family], tp_prefix_first(prefix),
				 tp_prefix_last(prefix));
		return true;
	}
	if (!parse_address_range(text, &first, &last))
		return tp_complain(node, "\"%s\" is not an IP address or a range of two", text);
	if (first.family != last.family)
		return tp_complain(node, "the range %s mixes IPv4 and IPv6", text);
	if (first.value > last.value)
		return tp_complain(node, "the range %s ends before it starts", text);
	tp_range_set_add(&set->of[first.family], first.value, last.value);
	return true;
}

static const struct service_form {
	const char *word;
	const char *counts; /* What the numbers after the slash are. */
	uint32_t max;
	uint8_t protocol; /* 0 if the numbers are themselves protocols. */
} service_forms[] = {
	{"tcp", "port", UINT16_MAX, IPPROTO_TCP},  {"udp", "port", UINT16_MAX, IPPROTO_UDP},
	{"icmp", "type", UINT8_MAX, IPPROTO_ICMP}, {"icmpv6", "type", UINT8_MAX, IPPROTO_ICMPV6},
	{"ip", "protocol number", UINT8_MAX, 0},
};

static struct tp_range service_range(uint8_t protocol, struct tp_range numbers)
{
	if (protocol == 0)
		return (struct tp_range){tp_service_number((uint8_t)numbers.first, 0),
					 tp_service_number((uint8_t)numbers.last, UINT16_MAX)};
	return (struct tp_range){tp_service_number(protocol, (uint16_t)numbers.first),
				 tp_service_number(protocol, (uint16_t)numbers.last)};
}

bool tp_read_service(const struct tp_node *node, struct tp_range *out)
{
	const char *text = tp_node_text(node);
	struct tp_range numbers;

	if (text == NULL)
		return false;
	if (strcmp(text, "any") == 0) {
		*out = service_range(0, (struct tp_range){0, UINT8_MAX});
		return true;
	}
	for (size_t i = 0; i < TP_COUNT(service_forms); i++) {
		const struct service_form *form = &service_forms[i];
		const char *rest = tp_name_of_kind(text, form->word);

		if (rest == NULL)
			continue;
		if (!parse_number_range(rest, form->max, &numbers))
			return tp_complain(node,
					   "\"%s\" needs a %s up to %u or a rising range of them",
					   text, form->counts, form->max);
		*out = service_range(form->protocol, numbers);
		return true;
	}
	if (tp_name_of_kind(text, "sctp") != NULL)
		return tp_complain(node, "SCTP ports are not matched; ip/132 is all of SCTP");
	return tp_complain(
		node, "\"%s\" is not tcp/PORT, udp/PORT, icmp/TYPE, icmpv6/TYPE or ip/PROTOCOL",
		text);
}
