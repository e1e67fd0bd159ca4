#include "pipeline/query/explain_shield.h"

#include "proto/icmp.h"

static bool has(const struct tp_address_set *set, struct tp_address address)
{
	return tp_range_set_contains(&set->of[address.family], address.value);
}

static bool is_echo_reply(uint8_t protocol, const struct tp_endpoints *ends)
{
	enum tp_family family = ends->source.family;

	if (protocol != tp_icmp_protocol(family))
		return false;

	const struct tp_icmp_type *type = &tp_icmp_types[family][(uint8_t)ends->destination_port];

	return type->role == TP_ICMP_IS_REPLY && type->query == tp_icmp_echo_request(family);
}

static bool is_for_kernel(const struct tp_xdp_management *management, uint8_t protocol,
			  const struct tp_endpoints *ends)
{
	if (is_echo_reply(protocol, ends) && !has(&management->shared, ends->destination))
		return true;
	return has(management->sources, ends->source) &&
	       tp_range_set_contains(&management->services,
				     tp_service_number(protocol, ends->destination_port));
}

static struct tp_shield_story tell_lists(const struct tp_lists *lists,
					 const struct tp_xdp_config *xdp, struct tp_address source)
{
	if (tp_lists_blocks(lists, source))
		return (struct tp_shield_story){"its source is blocked", .reason = TP_DROP_BLOCKED};
	for (size_t i = 0; i < xdp->feed_count; i++) {
		const struct tp_list *feed = lists->feeds[xdp->feeds[i]];

		if (tp_list_value(feed, source) != 0)
			return (struct tp_shield_story){"its source is in this feed", feed->name,
							.reason = TP_DROP_XDP_FEED};
	}
	return (struct tp_shield_story){.decision = "it goes on to the firewall"};
}

struct tp_shield_story tp_explain_shield(const struct tp_snapshot *snapshot,
					 const struct tp_interface *ingress, uint8_t protocol,
					 const struct tp_endpoints *ends)
{
	if (ingress->config->port == TP_PORTLESS)
		return (struct tp_shield_story){0};

	const struct tp_xdp_config *xdp = &snapshot->config->ports[ingress->config->port].xdp;
	const struct tp_xdp_management *management = xdp->management;

	if (!xdp->takes_shield)
		return (struct tp_shield_story){0};
	if (management && has(&management->addresses, ends->destination)) {
		if (is_for_kernel(management, protocol, ends))
			return (struct tp_shield_story){"it is management, and goes to the kernel",
							.is_for_kernel = true};
		if (!has(&management->shared, ends->destination))
			return (struct tp_shield_story){"it is not management, so the kernel gets "
							"it only on an open connection",
							.reason = TP_DROP_HOST_DENIED};
	}
	return tell_lists(&snapshot->lists, xdp, ends->source);
}
