#include "policy/screens.h"

#include "proto/parse.h"

tp_screen_set tp_screens_of_headers(const struct tp_packet *packet)
{
	if (tp_packet_family(packet) == TP_IPV4)
		return TP_SCREEN_BIT(IP_OPTIONS);

	struct tp_extensions found = tp_parse_extensions(packet);
	uint32_t allowed = packet->ingress->zone->screens.thresholds[TP_SCREEN_HEADER_CHAIN];

	return (found.count > allowed ? TP_SCREEN_BIT(HEADER_CHAIN) : 0) |
	       (found.has_routing_type_0 ? TP_SCREEN_BIT(SOURCE_ROUTE) : 0);
}

static bool comes_by_its_route(const struct tp_interface *ingress, struct tp_address source)
{
	const struct tp_route *route = tp_router_find(ingress->router, source);

	for (unsigned i = 0; route->kind == TP_ROUTE_FORWARD && i < route->path_count; i++)
		if (route->paths[i].interface == ingress->id)
			return true;
	return tp_is_link_local(source);
}

tp_screen_set tp_screens_of_addresses(const struct tp_interface *ingress, struct tp_address source,
				      struct tp_address destination)
{
	tp_screen_set tripped = tp_address_equal(source, destination) ? TP_SCREEN_BIT(LAND) : 0;

	/* A DHCP client has no address yet. */
	if (source.value == 0 && destination.value == UINT32_MAX && ingress->has_tap)
		return tripped;
	if (ingress->screens & TP_SCREEN_BIT(SPOOFING) && !comes_by_its_route(ingress, source))
		tripped |= TP_SCREEN_BIT(SPOOFING);
	return tripped;
}

enum tp_drop tp_screen_reason(enum tp_screen screen)
{
#define REASON(constant, name, reason, ...) TP_DROP_##reason,
	static const enum tp_drop reasons[] = {TP_SCREEN_LIST(REASON, REASON)};

	return reasons[screen];
}

enum tp_screen tp_screen_with_reason(enum tp_drop reason)
{
#define CASE(constant, name, its_reason, ...) \
	case TP_DROP_##its_reason: \
		return TP_SCREEN_##constant;

	switch (reason) {
		TP_SCREEN_LIST(CASE, CASE)
	default:
		return TP_SCREENS;
	}
}
