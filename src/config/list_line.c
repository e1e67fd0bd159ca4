/* An entry is taken only from where a known format has it, never from anywhere in a line: an error
 * page names addresses too, and so does a remark on who reported an entry. */
#include "config/list_line.h"

#include "base/heap.h"
#include "base/number.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

struct span {
	const char *text;
	size_t length;
};

enum byte_class {
	IN_COLUMN,
	SEPARATOR,
	LINE_END,
};

/* 0xc2 0xa0 is the no-break space of text that was copied from a page. */
static const uint8_t classes[UINT8_MAX + 1] = {
	['\0'] = LINE_END,  ['#'] = LINE_END,   [';'] = LINE_END,   [' '] = SEPARATOR,
	['\t'] = SEPARATOR, ['\f'] = SEPARATOR, [','] = SEPARATOR,  ['|'] = SEPARATOR,
	['"'] = SEPARATOR,  ['\''] = SEPARATOR, [0xc2] = SEPARATOR, [0xa0] = SEPARATOR,
};

/* Empty at the end of the line, or at its comment. */
static struct span next_column(const char **rest)
{
	while (classes[(uint8_t) * *rest] == SEPARATOR)
		++*rest;

	const char *start = *rest;
	while (classes[(uint8_t) * *rest] == IN_COLUMN)
		++*rest;
	return (struct span){start, (size_t)(*rest - start)};
}

static bool is_word(struct span span, const char *word)
{
	return span.length == strlen(word) && memcmp(span.text, word, span.length) == 0;
}

static bool split(struct span span, char mark, struct span *before, struct span *after)
{
	const char *found = memchr(span.text, mark, span.length);

	if (found == NULL)
		return false;
	*before = (struct span){span.text, (size_t)(found - span.text)};
	*after = (struct span){found + 1, span.length - before->length - 1};
	return true;
}

/* Addresses, prefixes and ranges */

/* Unlike inet_pton, it takes octets that are padded with zeros. They are decimal. */
static bool read_ipv4(struct span span, struct tp_address *address)
{
	const char *next = span.text, *end = next + span.length;
	uint32_t value = 0;

	for (unsigned octets = 0; octets < 4; octets++) {
		if (octets > 0 && (next == end || *next++ != '.'))
			return false;

		const char *start = next;
		unsigned octet = 0;
		while (next < end && next - start < 3 && *next >= '0' && *next <= '9')
			octet = octet * 10 + (unsigned)(*next++ - '0');
		if (next == start || octet > UINT8_MAX)
			return false;
		value = value << 8 | octet;
	}
	*address = (struct tp_address){value, TP_IPV4};
	return next == end;
}

static bool read_address(struct span span, struct tp_address *address)
{
	return read_ipv4(span, address) || tp_address_parse_part(span.text, span.length, address);
}

/* A server that listens on both families logs its IPv4 clients as ::ffff:192.0.2.1. All of
 * ::ffff:0:0/96 stays IPv6: lists of bogons have it, and do not mean every IPv4 address. */
static struct tp_list_entry entry_of(tp_u128 first, tp_u128 last, enum tp_family family)
{
	if (first >> 32 == UINT16_MAX && last >> 32 == UINT16_MAX && last - first < UINT32_MAX)
		return (struct tp_list_entry){{(uint32_t)first, (uint32_t)last}, TP_IPV4};
	return (struct tp_list_entry){{first, last}, family};
}

static struct tp_list_entry prefix_entry(struct tp_prefix prefix)
{
	return entry_of(tp_prefix_first(prefix), tp_prefix_last(prefix), prefix.address.family);
}

struct tp_prefix tp_prefix_unmapped(struct tp_prefix prefix)
{
	if (prefix_entry(prefix).family == prefix.address.family)
		return prefix;
	return (struct tp_prefix){
		{(uint32_t)prefix.address.value, TP_IPV4},
		(uint8_t)(prefix.length - (tp_family_bits(TP_IPV6) - tp_family_bits(TP_IPV4)))};
}

static bool is_low_bits(tp_u128 value)
{
	return (value & (value + 1)) == 0;
}

static bool read_netmask(struct span span, uint32_t *length)
{
	struct tp_address mask;

	if (!read_ipv4(span, &mask) || mask.value >> 24 != UINT8_MAX ||
	    !is_low_bits(~(uint32_t)mask.value))
		return false;
	*length = (uint32_t)__builtin_popcount((uint32_t)mask.value);
	return true;
}

static bool read_prefix(struct span network, struct span size, struct tp_list_entry *entry)
{
	struct tp_prefix prefix;
	uint32_t length;

	if (!read_address(network, &prefix.address))
		return false;

	enum tp_family family = prefix.address.family;
	if (!tp_number_parse(size.text, size.length, tp_family_bits(family), &length) &&
	    !(family == TP_IPV4 && read_netmask(size, &length)))
		return false;
	prefix.length = (uint8_t)length;
	*entry = prefix_entry(prefix);
	return true;
}

static bool read_range(struct span from, struct span to, struct tp_list_entry *entry)
{
	struct tp_address first, last;

	if (!read_address(from, &first) || !read_address(to, &last) ||
	    first.family != last.family || first.value > last.value)
		return false;
	*entry = entry_of(first.value, last.value, first.family);
	return true;
}

static bool read_entry(struct span span, struct tp_list_entry *entry)
{
	struct tp_address address;
	struct span before, after;

	if (split(span, '/', &before, &after))
		return read_prefix(before, after, entry);
	if (split(span, '-', &before, &after))
		return read_range(before, after, entry);
	if (!read_address(span, &address))
		return false;
	*entry = entry_of(address.value, address.value, address.family);
	return true;
}

bool tp_list_entry_parse(const char *text, struct tp_list_entry *entry)
{
	return read_entry((struct span){text, strlen(text)}, entry);
}

/* Columns */

/* The port of 192.0.2.1:443 is one more column. */
static bool read_column(struct span column, struct tp_list_entry *entry)
{
	struct span host, port;
	uint32_t unused;

	return read_entry(column, entry) ||
	       (split(column, ':', &host, &port) &&
		tp_number_parse(port.text, port.length, UINT16_MAX, &unused) &&
		read_entry(host, entry));
}

static bool resembles_address(struct span span)
{
	return span.length > 0 && strspn(span.text, "0123456789abcdefABCDEF.:") >= span.length &&
	       strcspn(span.text, ".:") < span.length;
}

static bool is_whole_prefix(struct tp_range range)
{
	tp_u128 host_bits = range.last - range.first;

	return is_low_bits(host_bits) && (range.first & host_bits) == 0;
}

/* The columns after an address may widen it: `- LAST`, a netmask, or DShield's last address. Two
 * addresses side by side are a range only if they span a prefix exactly, for two hosts that have
 * nothing to do with each other would span much of the internet. */
static bool read_columns(struct span first, const char *rest, struct tp_list_entry *entry)
{
	struct span second = next_column(&rest);
	struct tp_list_entry wider;

	if (is_word(second, "-")) {
		struct span third = next_column(&rest);

		if (resembles_address(third))
			return read_range(first, third, entry);
	}
	if (second.length > 0 && memchr(second.text, '.', second.length) != NULL &&
	    read_prefix(first, second, entry))
		return true;
	if (second.length > 0 && read_range(first, second, &wider) &&
	    is_whole_prefix(wider.range)) {
		*entry = wider;
		return true;
	}
	return read_column(first, entry);
}

/* Formats whose lines start with something else */

static bool starts_with_date(struct span span)
{
	static const char pattern[] = "0000-00-00";

	for (size_t i = 0; i < strlen(pattern); i++) {
		if (i == span.length ||
		    (isdigit((uint8_t)span.text[i]) ? '0' : span.text[i]) != pattern[i])
			return false;
	}
	return true;
}

/* abuse.ch's tables give the time of the first sighting, and the address in a later column. */
static bool read_dated_row(const char *rest, struct tp_list_entry *entry)
{
	rest = strchrnul(rest, ',');
	for (struct span column = next_column(&rest); column.length > 0;
	     column = next_column(&rest)) {
		if (read_column(column, entry))
			return true;
	}
	return false;
}

/* Spamhaus gives an object on each line, and ends with one that describes the list. */
static enum tp_line_kind read_object(const char *line, struct tp_list_entry *entry)
{
	json_t *object = json_loads(line, 0, NULL);
	const char *prefix = json_string_value(json_object_get(object, "cidr"));
	const char *type = json_string_value(json_object_get(object, "type"));
	enum tp_line_kind kind = TP_LINE_BAD;

	if (prefix != NULL && tp_list_entry_parse(prefix, entry))
		kind = TP_LINE_ENTRY;
	else if (type != NULL && strcmp(type, "metadata") == 0)
		kind = TP_LINE_BLANK;
	json_decref(object);
	return kind;
}

/* Tor describes each relay in several lines, of which only ExitAddress has an address. */
static bool is_relay_note(struct span keyword)
{
	static const char *const notes[] = {"ExitNode", "Published", "LastStatus", "Downloaded"};

	for (size_t i = 0; i < TP_COUNT(notes); i++) {
		if (is_word(keyword, notes[i]))
			return true;
	}
	return false;
}

enum tp_line_kind tp_list_line_parse(const char *line, struct tp_list_entry *entry)
{
	const char *rest = line;
	struct span first = next_column(&rest);

	if (first.length == 0)
		return TP_LINE_BLANK;
	if (read_columns(first, rest, entry))
		return TP_LINE_ENTRY;
	if (first.text[0] == '{')
		return read_object(first.text, entry);
	if ((starts_with_date(first) && read_dated_row(rest, entry)) ||
	    (is_word(first, "ExitAddress") && read_entry(next_column(&rest), entry)))
		return TP_LINE_ENTRY;
	return is_relay_note(first) ? TP_LINE_BLANK : TP_LINE_BAD;
}

struct tp_list_entry_text tp_list_entry_text(struct tp_list_entry entry)
{
	struct tp_address_text first =
		tp_address_text((struct tp_address){entry.range.first, entry.family});
	struct tp_address last = {entry.range.last, entry.family};
	struct tp_list_entry_text result;
	unsigned length = tp_family_bits(entry.family);

	for (tp_u128 host_bits = entry.range.last - entry.range.first; host_bits > 0;
	     host_bits /= 2)
		length--;
	if (entry.range.first == entry.range.last)
		snprintf(result.text, sizeof(result.text), "%s", first.text);
	else if (is_whole_prefix(entry.range))
		snprintf(result.text, sizeof(result.text), "%s/%u", first.text, length);
	else
		snprintf(result.text, sizeof(result.text), "%s-%s", first.text,
			 tp_address_text(last).text);
	return result;
}
