#include "inspect/rules/read/set_items.h"

#include "inspect/rules/read/words.h"

#include <string.h>

static bool read_address(const char *text, struct tp_address *address, struct tp_error *error)
{
	return tp_address_parse(text, address) ||
	       tp_fail(error, "\"%.64s\" is not an address", text);
}

static bool read_prefix_length(const char *text, enum tp_family family, uint32_t *length,
			       struct tp_error *error)
{
	struct tp_address mask;

	if (family != TP_IPV4 || !tp_address_parse(text, &mask) || mask.family != TP_IPV4)
		return tp_read_u32(text, 0, tp_family_bits(family), length, error);

	uint32_t hosts = ~(uint32_t)mask.value;

	*length = 32 - __builtin_popcount(hosts);
	return (hosts & (hosts + 1)) == 0 || tp_fail(error, "%s is not a network mask", text);
}

bool tp_add_address_item(struct tp_address_set *set, char *text, struct tp_error *error)
{
	bool is_network = strchr(text, '/');
	struct tp_address first, last;
	uint32_t length;

	if (!read_address(tp_cut(&text, is_network ? "/" : "-"), &first, error))
		return false;
	last = first;
	if (is_network) {
		if (!read_prefix_length(text, first.family, &length, error))
			return false;

		struct tp_prefix prefix = {first, (uint8_t)length};

		first.value = tp_prefix_first(prefix);
		last.value = tp_prefix_last(prefix);
	} else if (text && !read_address(tp_trim(text), &last, error)) {
		return false;
	}
	if (last.family != first.family || last.value < first.value)
		return tp_fail(error, "there is no range from %s to %s",
			       tp_address_text(first).text, tp_address_text(last).text);
	tp_range_set_add(&set->of[first.family], first.value, last.value);
	return true;
}

static bool read_port(const char *text, uint32_t *port, struct tp_error *error)
{
	return tp_read_u32(text, 0, UINT16_MAX, port, error) ||
	       tp_fail(error, "\"%.64s\" is not a port", text);
}

bool tp_add_port_item(struct tp_range_set *set, char *text, struct tp_error *error)
{
	char *first_text = tp_cut(&text, ":"), *last_text = text ? tp_trim(text) : first_text;
	uint32_t first = 0, last = UINT16_MAX;

	if ((*first_text || !*last_text) && !read_port(first_text, &first, error))
		return false;
	if (*last_text && !read_port(last_text, &last, error))
		return false;
	if (last < first)
		return tp_fail(error, "there is no range from port %u to %u", first, last);
	tp_range_set_add(set, first, last);
	return true;
}
