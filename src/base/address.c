#include "base/address.h"

#include "base/number.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int socket_family(enum tp_family family)
{
	return family == TP_IPV4 ? AF_INET : AF_INET6;
}

static tp_u128 host_mask(struct tp_prefix prefix)
{
	enum tp_family family = prefix.address.family;

	/* A shift by all 128 bits is undefined. */
	if (prefix.length >= tp_family_bits(family))
		return 0;
	return tp_family_last(family) >> prefix.length;
}

tp_u128 tp_prefix_first(struct tp_prefix prefix)
{
	return prefix.address.value & ~host_mask(prefix);
}

tp_u128 tp_prefix_last(struct tp_prefix prefix)
{
	return prefix.address.value | host_mask(prefix);
}

bool tp_prefix_contains(struct tp_prefix prefix, struct tp_address address)
{
	return address.family == prefix.address.family &&
	       (address.value & ~host_mask(prefix)) == tp_prefix_first(prefix);
}

bool tp_address_parse_part(const char *text, size_t length, struct tp_address *out)
{
	char part[INET6_ADDRSTRLEN];
	uint8_t bytes[sizeof(struct in6_addr)];

	if (length >= sizeof(part))
		return false;
	memcpy(part, text, length);
	part[length] = '\0';

	struct tp_address address = {.family = strchr(part, ':') != NULL ? TP_IPV6 : TP_IPV4};
	if (inet_pton(socket_family(address.family), part, bytes) != 1)
		return false;
	for (unsigned i = 0; i < tp_family_bits(address.family) / 8; i++)
		address.value = address.value << 8 | bytes[i];
	*out = address;
	return true;
}

bool tp_address_parse(const char *text, struct tp_address *out)
{
	return tp_address_parse_part(text, strlen(text), out);
}

bool tp_prefix_parse(const char *text, struct tp_prefix *out)
{
	const char *slash = strchrnul(text, '/');
	struct tp_address address;

	if (!tp_address_parse_part(text, (size_t)(slash - text), &address))
		return false;

	uint32_t bits = tp_family_bits(address.family), length = bits;
	if (*slash == '/' && !tp_number_parse(slash + 1, strlen(slash + 1), bits, &length))
		return false;
	*out = (struct tp_prefix){.address = address, .length = (uint8_t)length};
	return true;
}

bool tp_mac_parse(const char *text, struct tp_mac *out)
{
	struct tp_mac mac;

	for (size_t i = 0; i < sizeof(mac.bytes); i++, text += 3) {
		char separator = i + 1 < sizeof(mac.bytes) ? ':' : '\0';

		if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]) ||
		    text[2] != separator)
			return false;
		mac.bytes[i] = (uint8_t)strtoul(text, NULL, 16);
	}
	*out = mac;
	return true;
}

struct tp_address_text tp_address_text(struct tp_address address)
{
	struct tp_address_text result = {0};
	uint8_t bytes[sizeof(struct in6_addr)];

	for (unsigned i = tp_family_bits(address.family) / 8; i-- > 0; address.value >>= 8)
		bytes[i] = (uint8_t)address.value;
	inet_ntop(socket_family(address.family), bytes, result.text, sizeof(result.text));
	return result;
}

struct tp_address_text tp_prefix_text(struct tp_prefix prefix)
{
	struct tp_address_text result = tp_address_text(prefix.address);
	size_t used = strlen(result.text);

	snprintf(result.text + used, sizeof(result.text) - used, "/%u", prefix.length);
	return result;
}

struct tp_address_text tp_mac_text(struct tp_mac mac)
{
	struct tp_address_text result;

	snprintf(result.text, sizeof(result.text), "%02x:%02x:%02x:%02x:%02x:%02x", mac.bytes[0],
		 mac.bytes[1], mac.bytes[2], mac.bytes[3], mac.bytes[4], mac.bytes[5]);
	return result;
}
