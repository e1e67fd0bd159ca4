/* What each ICMP and ICMPv6 type is to a firewall. */
#pragma once

#include "base/address.h"

enum tp_icmp_role {
	TP_ICMP_IS_OTHER,
	TP_ICMP_IS_QUERY,
	TP_ICMP_IS_REPLY,
	TP_ICMP_IS_ERROR,
	TP_ICMP_IS_DISCOVERY,
	TP_ICMP_IS_UNWANTED, /* An error that is obsolete, or means nothing beyond its link. */
};

struct tp_icmp_type {
	uint8_t role;
	uint8_t query; /* The type that a reply answers. */
};

extern const struct tp_icmp_type tp_icmp_types[TP_FAMILIES][UINT8_MAX + 1];

static inline bool tp_icmp_has_identifier(enum tp_family family, uint8_t type)
{
	uint8_t role = tp_icmp_types[family][type].role;

	return role == TP_ICMP_IS_QUERY || role == TP_ICMP_IS_REPLY;
}

uint8_t tp_icmp_echo_request(enum tp_family family);
