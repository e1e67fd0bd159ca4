#include "pipeline/routing/feed_statics.h"

#include "base/heap.h"
#include "base/log.h"
#include "pipeline/routing/feed_socket.h"

#include <errno.h>
#include <stdlib.h>

struct tp_feed_static {
	struct tp_kernel_key key;
	struct nlmsghdr *request;
	bool is_due;
};

/* FRR takes the top byte for the route's distance. To IPv6, a metric of 0 would mean 1,024. */
static uint32_t metric_of(uint8_t preference)
{
	return (uint32_t)preference << 24 | 1;
}

static int compare_keys(const void *left, const void *right)
{
	const struct tp_kernel_key *a = left, *b = right;
	tp_u128 first = a->prefix.address.value, second = b->prefix.address.value;

	return (int)a->prefix.address.family - (int)b->prefix.address.family
		       ?: (first > second) - (first < second)
		       ?: a->prefix.length - b->prefix.length
		       ?: (a->metric > b->metric) - (a->metric < b->metric);
}

static struct tp_feed_static *find(const struct tp_feed_statics *statics, struct tp_kernel_key key)
{
	return statics->count > 0 ? bsearch(&key, statics->wanted, statics->count,
					    sizeof(*statics->wanted), compare_keys)
				  : NULL;
}

static void want(struct tp_feed_statics *statics, struct tp_kernel_key key, uint8_t type,
		 const struct tp_kernel_hop *hops, size_t hop_count)
{
	_Alignas(struct nlmsghdr) char buffer[TP_ROUTE_MESSAGE_SIZE];
	uint32_t size = tp_kernel_route_write(buffer, key, type, hops, hop_count)->nlmsg_len;

	statics->wanted = tp_grow(statics->wanted, &statics->capacity, statics->count + 1,
				  sizeof(*statics->wanted));
	statics->wanted[statics->count++] =
		(struct tp_feed_static){key, memcpy(tp_allocate(1, size), buffer, size), true};
}

/* One kernel route has all next hops of a preference, and is made for the first of them. If none is
 * on a tap, the host cannot go there, but FRR can still advertise it. */
static void want_via(struct tp_feed_statics *statics, const struct tp_route_config *route,
		     size_t first, const unsigned *ifindexes)
{
	uint8_t preference = route->via[first].preference;
	struct tp_kernel_hop hops[TP_MAX_NEXT_HOPS];
	size_t count = 0;

	for (size_t i = 0; i < route->via_count; i++) {
		const struct tp_via_config *via = &route->via[i];

		if (via->preference != preference)
			continue;
		if (i < first)
			return;
		if (ifindexes[via->interface] != 0)
			hops[count++] = (struct tp_kernel_hop){ifindexes[via->interface],
							       via->has_gateway, via->gateway};
	}
	want(statics, (struct tp_kernel_key){route->prefix, metric_of(preference)},
	     count > 0 ? RTN_UNICAST : RTN_UNREACHABLE, hops, count);
}

static void want_route(struct tp_feed_statics *statics, const struct tp_route_config *route,
		       const unsigned *ifindexes)
{
	if (route->via_count == 0)
		want(statics, (struct tp_kernel_key){route->prefix, metric_of(route->preference)},
		     route->leads_to_router ? RTN_UNREACHABLE : RTN_BLACKHOLE, NULL, 0);
	for (size_t i = 0; i < route->via_count; i++)
		want_via(statics, route, i, ifindexes);
}

static void want_all(struct tp_feed_statics *statics, const struct tp_snapshot *snapshot,
		     const struct tp_router_config *router, const struct tp_tap_places *taps)
{
	const struct tp_config *config = snapshot->config;
	unsigned *ifindexes = tp_allocate(config->interface_count + 1, sizeof(*ifindexes));

	for (size_t i = 0; i < taps->count; i++) {
		const struct tp_tap_place *tap = &taps->places[i];
		const struct tp_interface_config *own = snapshot->interfaces[tap->interface].config;

		if (own)
			ifindexes[own - config->interfaces] = tap->ifindex;
	}
	for (size_t i = 0; i < router->route_count; i++)
		want_route(statics, &config->routes[router->first_route + i], ifindexes);
	if (statics->count > 0)
		qsort(statics->wanted, statics->count, sizeof(*statics->wanted), compare_keys);
	free(ifindexes);
}

static void unwant(struct tp_feed_statics *statics, struct tp_kernel_key key)
{
	statics->unwanted = tp_grow(statics->unwanted, &statics->unwanted_capacity,
				    statics->unwanted_count + 1, sizeof(key));
	statics->unwanted[statics->unwanted_count++] = key;
}

static bool is_same(const struct nlmsghdr *a, const struct nlmsghdr *b)
{
	return a->nlmsg_len == b->nlmsg_len && memcmp(a + 1, b + 1, a->nlmsg_len - sizeof(*a)) == 0;
}

void tp_feed_statics_update(struct tp_feed_statics *statics, const struct tp_snapshot *snapshot,
			    const struct tp_router *router, const struct tp_tap_places *taps)
{
	struct tp_feed_statics before = *statics;

	*statics = (struct tp_feed_statics){0};
	want_all(statics, snapshot, router->config, taps);
	for (size_t i = 0; i < before.unwanted_count; i++)
		tp_feed_statics_notice(statics, before.unwanted[i], true);
	for (size_t i = 0; i < before.count; i++) {
		const struct tp_feed_static *old = &before.wanted[i];
		struct tp_feed_static *heir = find(statics, old->key);

		if (heir)
			heir->is_due = old->is_due || !is_same(old->request, heir->request);
		else
			unwant(statics, old->key);
	}
	tp_feed_statics_clear(&before);
}

void tp_feed_statics_clear(struct tp_feed_statics *statics)
{
	for (size_t i = 0; i < statics->count; i++)
		free(statics->wanted[i].request);
	free(statics->wanted);
	free(statics->unwanted);
}

void tp_feed_statics_notice(struct tp_feed_statics *statics, struct tp_kernel_key key,
			    bool is_there)
{
	struct tp_feed_static *route = find(statics, key);

	if (route && !is_there) {
		route->is_due = true;
		statics->written = RTE_MIN(statics->written, (size_t)(route - statics->wanted));
	} else if (!route && is_there && statics->unwanted_count < TP_MAX_LEARNED_ROUTES) {
		unwant(statics, key);
	}
}

void tp_feed_statics_doubt(struct tp_feed_statics *statics)
{
	for (size_t i = 0; i < statics->count; i++)
		statics->wanted[i].is_due = true;
	statics->written = 0;
}

bool tp_feed_statics_are_due(const struct tp_feed_statics *statics)
{
	return statics->written < statics->count || statics->unwanted_count > 0;
}

/* One whose tap is down is tried again with the next news of a link. */
static void write_route(struct tp_feed_statics *statics, struct mnl_socket *socket,
			struct tp_feed_static *route)
{
	int failure = tp_feed_socket_ask(socket, route->request);

	route->is_due = false;
	if (failure == 0 || failure == ENETDOWN || statics->has_complained)
		return;
	tp_log("the host's kernel refuses the static route to %s: %s",
	       tp_prefix_text(route->key.prefix).text, strerror(failure));
	statics->has_complained = true;
}

void tp_feed_statics_write(struct tp_feed_statics *statics, struct mnl_socket *socket,
			   unsigned count)
{
	_Alignas(struct nlmsghdr) char buffer[TP_ROUTE_MESSAGE_SIZE];

	for (; count > 0 && statics->written < statics->count; statics->written++) {
		if (!statics->wanted[statics->written].is_due)
			continue;
		write_route(statics, socket, &statics->wanted[statics->written]);
		count--;
	}
	for (; count > 0 && statics->unwanted_count > 0; count--) {
		struct tp_kernel_key key = statics->unwanted[--statics->unwanted_count];

		tp_feed_socket_ask(socket, tp_kernel_route_write_removal(buffer, key));
	}
}
