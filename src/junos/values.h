/* Addresses, ports and protocols as Junos spells them. Each reader reports what it cannot read as
 * an error, and returns false. */
#pragma once

#include "base/range_set.h"
#include "junos/account.h"

enum {
	TP_SRX_ICMP = 1,
	TP_SRX_TCP = 6,
	TP_SRX_UDP = 17,
	TP_SRX_ICMPV6 = 58,
};

/* It keeps its host bits. */
bool tp_srx_prefix(struct tp_srx_file *file, struct tp_srx_node *node, struct tp_prefix *out);
/* A prefix, or "A to B". */
bool tp_srx_span(struct tp_srx_file *file, struct tp_srx_node *node, enum tp_family *family,
		 struct tp_range *out);
/* A name, a number, "A-B" or "A to B". */
bool tp_srx_ports(struct tp_srx_file *file, struct tp_srx_node *node, struct tp_range *out);
bool tp_srx_protocols(struct tp_srx_file *file, struct tp_srx_node *node, struct tp_range *out);
bool tp_srx_icmp_types(struct tp_srx_file *file, struct tp_srx_node *node, unsigned protocol,
		       struct tp_range *out);

/* Turnpike's literals. They last as long as the file. */
const char *tp_srx_network_text(struct tp_srx_file *file, struct tp_prefix prefix);
const char *tp_srx_span_text(struct tp_srx_file *file, enum tp_family family, struct tp_range span);
const char *tp_srx_range_text(struct tp_srx_file *file, struct tp_range range);
/* `numbers` are ports or ICMP types; NULL means the whole protocol. */
const char *tp_srx_service_text(struct tp_srx_file *file, unsigned protocol,
				const struct tp_range *numbers);

static inline bool tp_srx_has_ports(unsigned protocol)
{
	return protocol == TP_SRX_TCP || protocol == TP_SRX_UDP;
}

static inline bool tp_srx_is_icmp(unsigned protocol)
{
	return protocol == TP_SRX_ICMP || protocol == TP_SRX_ICMPV6;
}

/* What follows "WORD=" in a table of such pairs with spaces between them, or NULL. */
const char *tp_srx_look_up(struct tp_srx_file *file, const char *table, const char *word);
