/* The kernel's messages about routes, read and written in a router's terms. No state. */
#pragma once

#include "net/route_pool.h"
#include "pipeline/routing/feed.h"

#include <linux/netlink.h>

enum {
	TP_OWN_PROTOCOL = 116, /* Marks the static routes that are put into a namespace. */
	TP_ROUTE_MESSAGE_SIZE = 1024,
};

struct tp_tap_places {
	struct tp_tap_place *places; /* By ascending ifindex. */
	size_t count;
};

/* The kernel may have several routes for a prefix, of which the lowest metric counts. */
struct tp_kernel_key {
	struct tp_prefix prefix;
	uint32_t metric;
};

struct tp_kernel_route {
	struct tp_kernel_key key;
	uint8_t protocol;
	/* It is not one to learn: by its kind or its protocol, or as no next hop is on a tap. */
	bool is_ignored;
	struct tp_lesson lesson;
};

/* Sorts a copy. Free its `places`. */
struct tp_tap_places tp_tap_places_of(const struct tp_tap_place *places, size_t count);

/* False unless it is about a route of the main table that goes by the destination alone. */
bool tp_kernel_route_read(const struct nlmsghdr *message, const struct tp_tap_places *taps,
			  struct tp_kernel_route *route);

struct tp_kernel_hop {
	unsigned ifindex;
	bool has_gateway;
	struct tp_address gateway;
};

/* Each writes a request for a route of ours into TP_ROUTE_MESSAGE_SIZE bytes. `type` is an RTN_. */
struct nlmsghdr *tp_kernel_route_write(void *buffer, struct tp_kernel_key key, uint8_t type,
				       const struct tp_kernel_hop *hops, size_t hop_count);
struct nlmsghdr *tp_kernel_route_write_removal(void *buffer, struct tp_kernel_key key);
