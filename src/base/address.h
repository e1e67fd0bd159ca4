/* IP and MAC addresses, and their text. An IP address is a number in host order, so that both
 * families share one arithmetic. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef unsigned __int128 tp_u128;

enum tp_family {
	TP_IPV4,
	TP_IPV6,
	TP_FAMILIES,
};

struct tp_address {
	tp_u128 value;
	enum tp_family family;
};

/* The address may have host bits set, as that of an interface does. */
struct tp_prefix {
	struct tp_address address;
	uint8_t length;
};

struct tp_mac {
	uint8_t bytes[6];
};

/* Returned by value, so that a call fits in an argument list. */
struct tp_address_text {
	char text[52];
};

static inline unsigned tp_family_bits(enum tp_family family)
{
	return family == TP_IPV4 ? 32 : 128;
}

static inline bool tp_address_equal(struct tp_address a, struct tp_address b)
{
	return a.family == b.family && a.value == b.value;
}

static inline const char *tp_family_name(enum tp_family family)
{
	return family == TP_IPV4 ? "IPv4" : "IPv6";
}

/* The highest address of a family. */
static inline tp_u128 tp_family_last(enum tp_family family)
{
	return family == TP_IPV4 ? UINT32_MAX : ~(tp_u128)0;
}

tp_u128 tp_prefix_first(struct tp_prefix prefix);
tp_u128 tp_prefix_last(struct tp_prefix prefix);
bool tp_prefix_contains(struct tp_prefix prefix, struct tp_address address);

/* Each takes the whole text or returns false. A bare address is a prefix of full length. */
bool tp_address_parse(const char *text, struct tp_address *out);
bool tp_prefix_parse(const char *text, struct tp_prefix *out);
bool tp_mac_parse(const char *text, struct tp_mac *out);
/* As tp_address_parse, for the first `length` bytes of longer text. */
bool tp_address_parse_part(const char *text, size_t length, struct tp_address *out);

struct tp_address_text tp_address_text(struct tp_address address);
struct tp_address_text tp_prefix_text(struct tp_prefix prefix);
struct tp_address_text tp_mac_text(struct tp_mac mac);
