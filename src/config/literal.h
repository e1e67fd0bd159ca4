/* Values written out as text: addresses, prefixes, ranges, ports and services.
 *
 * Each reader returns false if the node has no good value. The problem is then reported, by the
 * reader or by tp_check_shape. */
#pragma once

#include "base/range_set.h"
#include "config/node.h"

/* Whether text without a slash reads as a literal, and so cannot be a name. */
bool tp_is_literal(const char *text);
/* NAME if `text` is KIND/NAME, or else NULL. */
const char *tp_name_of_kind(const char *text, const char *kind);

bool tp_read_address(const struct tp_node *node, struct tp_address *out);
/* An address or a prefix without host bits. */
bool tp_read_network(const struct tp_node *node, struct tp_prefix *out);
bool tp_read_unicast_mac(const struct tp_node *node, struct tp_mac *out);
/* A port, as a number or text, or a range such as "80-90". */
bool tp_read_ports(const struct tp_node *node, struct tp_range *out);
/* Adds an address, prefix, range, any, any-ipv4 or any-ipv6 to `set`. */
bool tp_read_addresses(const struct tp_node *node, struct tp_address_set *set);
/* `any` or PROTOCOL/NUMBERS, as a range of tp_service_number. */
bool tp_read_service(const struct tp_node *node, struct tp_range *out);
