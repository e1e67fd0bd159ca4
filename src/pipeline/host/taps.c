#include "pipeline/host/taps.h"

#include "base/heap.h"
#include "base/log.h"
#include "pipeline/daemon.h"
#include "pipeline/host/device.h"
#include "pipeline/host/identity.h"
#include "pipeline/routing/feed.h"
#include "runtime/objects.h"

#include <net/if.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include <rte_string_fns.h>

enum {
	CARRIER_LOOK_MS = 10,
	LINK_LOCAL_LENGTH = 64,
};

struct tap {
	LIST_ENTRY(tap) siblings;
	char name[IFNAMSIZ];
	const struct tp_namespace *namespace;
	int fd;
	unsigned ifindex;
	bool is_applied; /* The next two mean nothing until it is. */
	uint16_t interface;
	uint32_t tag;
	bool has_carrier;
	uint64_t digest; /* Of the settings that it was last given. */
	const struct tp_interface *heir; /* Only while a commit is applied. */
	int problem; /* An errno. */
};

/* One that has lost its taps stays for as long as its router does, as daemons may be in it. */
struct space {
	LIST_ENTRY(space) siblings;
	struct tp_namespace namespace;
	LIST_HEAD(, tap) taps;
	bool is_applied, is_ours;
	unsigned router; /* Its identifier. */
	struct tp_route_feed *feed;
};

struct tp_taps {
	struct tp_daemon *daemon;
	LIST_HEAD(, space) spaces;
	struct tp_porter *porter;
	struct event *looking;
	uint64_t dark_ports; /* As the carriers have them. */
	char *prefix; /* Of the applied namespaces. */
	struct tap *by_interface[TP_INTERFACE_IDS];
};

static struct space *find_space(const struct tp_taps *taps, const char *name)
{
	struct space *space = LIST_FIRST(&taps->spaces);

	while (space && strcmp(space->namespace.name, name) != 0)
		space = LIST_NEXT(space, siblings);
	return space;
}

static struct tap *find_tap(const struct space *space, const char *name)
{
	struct tap *tap = LIST_FIRST(&space->taps);

	while (tap && strcmp(tap->name, name) != 0)
		tap = LIST_NEXT(tap, siblings);
	return tap;
}

static struct space *open_space(struct tp_taps *taps, const char *name, struct tp_error *error)
{
	struct space *space = tp_allocate(1, sizeof(*space));

	if (!tp_namespace_open(&space->namespace, name, error)) {
		free(space);
		return NULL;
	}
	space->is_ours = space->namespace.is_new;
	LIST_INSERT_HEAD(&taps->spaces, space, siblings);
	return space;
}

static bool open_tap(struct space *space, const char *name, struct tp_error *error)
{
	unsigned ifindex;
	int fd = tp_device_open(&space->namespace, name, &ifindex);

	if (fd < 0)
		return tp_fail(error,
			       "host: cannot make the tap %s in the network namespace %s: %s", name,
			       space->namespace.name, strerror(errno));

	struct tap *tap = tp_allocate(1, sizeof(*tap));

	*tap = (struct tap){.namespace = &space->namespace, .fd = fd, .ifindex = ifindex};
	rte_strscpy(tap->name, name, sizeof(tap->name));
	tp_device_set_carrier(tap->namespace, fd, ifindex, false);
	LIST_INSERT_HEAD(&space->taps, tap, siblings);
	return true;
}

static void release(struct tp_taps *taps, struct tap *tap)
{
	if (!tap->is_applied)
		return;
	tp_porter_detach(taps->porter, tap->interface);
	taps->by_interface[tap->interface] = NULL;
	tap->is_applied = false;
}

static void close_tap(struct tp_taps *taps, struct tap *tap)
{
	release(taps, tap);
	close(tap->fd);
	LIST_REMOVE(tap, siblings);
	free(tap);
}

static void close_feed(struct space *space)
{
	if (space->feed)
		tp_route_feed_close(space->feed);
	space->feed = NULL;
}

static void close_space(struct tp_taps *taps, struct space *space, bool removes)
{
	close_feed(space);
	for (struct tap *tap = LIST_FIRST(&space->taps), *next; tap; tap = next) {
		next = LIST_NEXT(tap, siblings);
		close_tap(taps, tap);
	}
	tp_namespace_close(&space->namespace, removes);
	LIST_REMOVE(space, siblings);
	free(space);
}

static bool start_porter(struct tp_taps *taps, struct tp_error *error)
{
	struct tp_pipeline *pipeline = taps->daemon->pipeline;

	if (!taps->porter && tp_host_state_prepare(pipeline))
		taps->porter = tp_porter_start(pipeline->host);
	return taps->porter ||
	       tp_fail(error, "host: cannot start the thread for taps: %s", strerror(errno));
}

bool tp_taps_prepare(struct tp_taps *taps, const struct tp_config *config, struct tp_error *error)
{
	for (size_t i = 0; i < config->interface_count; i++) {
		const struct tp_tap_config *wanted = &config->interfaces[i].tap;

		if (!wanted->name)
			continue;

		struct space *space = find_space(taps, wanted->namespace)
					      ?: open_space(taps, wanted->namespace, error);

		if (!space ||
		    !(find_tap(space, wanted->name) || open_tap(space, wanted->name, error)) ||
		    !start_porter(taps, error))
			return false;
	}
	return true;
}

void tp_taps_discard(struct tp_taps *taps)
{
	for (struct space *space = LIST_FIRST(&taps->spaces), *next; space; space = next) {
		next = LIST_NEXT(space, siblings);
		for (struct tap *tap = LIST_FIRST(&space->taps), *after; tap; tap = after) {
			after = LIST_NEXT(tap, siblings);
			if (!tap->is_applied)
				close_tap(taps, tap);
		}
		if (!space->is_applied)
			close_space(taps, space, space->namespace.is_new);
	}
}

static uint64_t dark_ports_of(const struct tp_pipeline *pipeline)
{
	return pipeline->hardware.reach->down_ports | pipeline->snapshot->disabled_ports |
	       UINT64_C(1) << TP_NO_PORT;
}

static bool has_link(const struct tp_interface *interface, uint64_t dark_ports)
{
	const struct tp_bridge *bridge = interface->routes_for;

	for (unsigned i = 0; bridge && i < bridge->member_count; i++)
		if (!(dark_ports >> bridge->members[i]->port & 1))
			return true;
	return interface->config->kind == TP_INTERFACE_LOOPBACK ||
	       (!bridge && !(dark_ports >> interface->port & 1));
}

static void set_carriers(struct tp_taps *taps)
{
	const struct tp_snapshot *snapshot = taps->daemon->pipeline->snapshot;

	taps->dark_ports = dark_ports_of(taps->daemon->pipeline);
	for (size_t i = 0; i < snapshot->config->interface_count; i++) {
		const struct tp_interface *interface = tp_snapshot_interface(snapshot, i);
		struct tap *tap = taps->by_interface[interface->id];

		if (tap && tap->has_carrier != has_link(interface, taps->dark_ports) &&
		    tp_device_set_carrier(tap->namespace, tap->fd, tap->ifindex, !tap->has_carrier))
			tap->has_carrier = !tap->has_carrier;
	}
}

static void look_at_carriers(evutil_socket_t unused, short events, void *context)
{
	struct tp_taps *taps = context;

	(void)unused, (void)events;
	if (taps->dark_ports != dark_ports_of(taps->daemon->pipeline))
		set_carriers(taps);
}

/* The caller frees the addresses. A frame from the host must fit one buffer. */
static struct tp_device_settings settings_for(const struct tp_pipeline *pipeline,
					      const struct tp_interface *interface)
{
	const struct tp_interface_config *config = interface->config;
	unsigned room = tp_buffer_room(pipeline->buffers) - RTE_ETHER_HDR_LEN;
	struct tp_device_settings settings = {
		.mac = interface->mac,
		.mtu = RTE_MIN(interface->mtu, room),
		.lacks_neighbors = tp_is_tunnel(interface),
		.addresses = tp_allocate(config->address_count + 1, sizeof(struct tp_prefix)),
	};

	if (tp_mac_word(settings.mac) == 0) /* Its port starts with the next restart. */
		settings.mac.bytes[0] = RTE_ETHER_LOCAL_ADMIN_ADDR;
	for (size_t i = 0; i < config->address_count; i++)
		if (tp_tap_has_address(interface, i))
			settings.addresses[settings.address_count++] = config->addresses[i];
	if (settings.mtu >= tp_minimum_mtu(TP_IPV6))
		settings.addresses[settings.address_count++] =
			(struct tp_prefix){interface->host_link_local, LINK_LOCAL_LENGTH};
	return settings;
}

static uint64_t digest_of(const struct tp_device_settings *settings)
{
	uint64_t digest = tp_scatter(tp_mac_word(settings->mac)) + 2 * settings->mtu +
			  settings->lacks_neighbors;

	for (size_t i = 0; i < settings->address_count; i++) {
		struct tp_prefix prefix = settings->addresses[i];

		digest = tp_scatter(digest) + (uint64_t)(prefix.address.value >> 64);
		digest = tp_scatter(digest) + (uint64_t)prefix.address.value;
		digest = tp_scatter(digest) + prefix.length;
	}
	return digest;
}

/* Setting a MAC address empties the kernel's neighbours, so an unchanged tap is left alone. */
static bool configure(const struct tp_taps *taps, const struct space *space, struct tap *tap)
{
	struct tp_device_settings settings = settings_for(taps->daemon->pipeline, tap->heir);
	uint64_t digest = digest_of(&settings);
	bool is_set = (digest == tap->digest && tap->problem == 0) ||
		      (tp_device_persist(tap->fd, true) &&
		       tp_device_configure(&space->namespace, tap->ifindex, &settings));

	tap->digest = digest;
	free(settings.addresses);
	return is_set;
}

static void put_to_use(struct tp_taps *taps, const struct space *space, struct tap *tap)
{
	bool is_set = true;

	if (!tap->is_applied) {
		tap->is_applied = true;
		tap->interface = tap->heir->id;
		tap->tag = tap->heir->tag;
		taps->by_interface[tap->interface] = tap;
		is_set = tp_porter_attach(taps->porter, tap->interface, tap->tag, tap->fd);
	}
	tap->problem = is_set && configure(taps, space, tap) ? 0 : errno;
	if (tap->problem != 0)
		tp_log("host: cannot set up the tap %s in the network namespace %s: %s", tap->name,
		       space->namespace.name, strerror(tap->problem));
}

static void find_heirs(struct tp_taps *taps, const struct tp_snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->config->interface_count; i++) {
		const struct tp_interface *interface = tp_snapshot_interface(snapshot, i);

		if (!interface->has_tap)
			continue;

		struct space *space = find_space(taps, interface->config->tap.namespace);

		space->router = interface->router->id;
		find_tap(space, interface->config->tap.name)->heir = interface;
	}
}

static bool has_router(const struct tp_snapshot *snapshot, unsigned id)
{
	for (size_t i = 0; i < snapshot->config->router_count; i++)
		if (snapshot->routers[i].id == id)
			return true;
	return false;
}

/* A tap that this misses goes when it is closed. */
static void delete_heirless(const struct space *space)
{
	bool has_any = false;

	for (struct tap *tap = LIST_FIRST(&space->taps); tap; tap = LIST_NEXT(tap, siblings)) {
		if (tap->heir)
			continue;
		tp_device_persist(tap->fd, false);
		has_any |= tp_device_condemn(&space->namespace, tap->ifindex);
	}
	if (has_any)
		tp_devices_delete_condemned(&space->namespace);
}

/* This comes before any tap or feed is put to use, as those may take over an identifier. */
static void retire(struct tp_taps *taps, struct space *space, const struct tp_snapshot *snapshot)
{
	bool has_taps = false;

	delete_heirless(space);
	for (struct tap *tap = LIST_FIRST(&space->taps), *next; tap; tap = next) {
		next = LIST_NEXT(tap, siblings);
		has_taps |= tap->heir != NULL;
		if (!tap->heir)
			close_tap(taps, tap);
		else if (tap->heir->id != tap->interface || tap->heir->tag != tap->tag)
			release(taps, tap);
	}
	if (has_taps)
		return;
	close_feed(space);
	if (!space->is_applied || !has_router(snapshot, space->router) ||
	    strcmp(taps->prefix, snapshot->config->host.namespaces) != 0)
		close_space(taps, space, space->is_ours);
}

static bool has_device(const void *context, unsigned ifindex)
{
	const struct tap *tap = LIST_FIRST(&((const struct space *)context)->taps);

	while (tap && tap->ifindex != ifindex)
		tap = LIST_NEXT(tap, siblings);
	return tap != NULL;
}

static void update_feed(struct tp_taps *taps, struct space *space)
{
	struct tp_tap_place *places = NULL;
	size_t count = 0, capacity = 0;
	struct tp_error error;

	for (struct tap *tap = LIST_FIRST(&space->taps); tap; tap = LIST_NEXT(tap, siblings)) {
		places = tp_grow(places, &capacity, count + 1, sizeof(*places));
		places[count++] = (struct tp_tap_place){tap->ifindex, tap->interface};
	}
	if (count > 0 && !space->feed &&
	    !(space->feed =
		      tp_route_feed_open(taps->daemon, space->router, space->namespace.fd, &error)))
		tp_log("host: %s learns no routes: %s", space->namespace.name, error.text);
	if (space->feed)
		tp_route_feed_update(space->feed, places, count);
	free(places);
}

static void set_up(struct tp_taps *taps, struct space *space)
{
	if (!space->is_applied &&
	    !tp_devices_tidy(&space->namespace, has_device, space, &space->is_ours))
		tp_log("host: cannot tidy the network namespace %s: %s", space->namespace.name,
		       strerror(errno));
	space->is_applied = true;
	for (struct tap *tap = LIST_FIRST(&space->taps); tap; tap = LIST_NEXT(tap, siblings)) {
		put_to_use(taps, space, tap);
		tap->heir = NULL;
	}
}

void tp_taps_apply(struct tp_taps *taps)
{
	const struct tp_snapshot *snapshot = taps->daemon->pipeline->snapshot;
	struct space *space, *next;

	if (!taps->porter)
		return;
	find_heirs(taps, snapshot);
	for (space = LIST_FIRST(&taps->spaces); space; space = next) {
		next = LIST_NEXT(space, siblings);
		retire(taps, space, snapshot);
	}
	for (space = LIST_FIRST(&taps->spaces); space; space = LIST_NEXT(space, siblings))
		set_up(taps, space);
	set_carriers(taps);
	for (space = LIST_FIRST(&taps->spaces); space; space = LIST_NEXT(space, siblings))
		update_feed(taps, space);
	free(taps->prefix);
	taps->prefix = tp_format("%s", snapshot->config->host.namespaces);
	event_add(taps->looking, &(struct timeval){.tv_usec = CARRIER_LOOK_MS * 1000});
}

struct tp_tap_facts tp_taps_facts(const struct tp_taps *taps, const struct tp_interface *interface)
{
	const struct tap *tap = taps->by_interface[interface->id];

	return (struct tp_tap_facts){tap->has_carrier, tap->problem ? strerror(tap->problem) : NULL,
				     tp_porter_counts(taps->porter, interface->id)};
}

const struct tp_namespace *tp_taps_namespace(const struct tp_taps *taps, const char *name)
{
	const struct space *space = find_space(taps, name);

	return space && space->is_applied ? &space->namespace : NULL;
}

struct tp_taps *tp_taps_create(struct tp_daemon *daemon)
{
	struct tp_taps *taps = tp_allocate(1, sizeof(*taps));

	taps->daemon = daemon;
	taps->looking = event_new(daemon->loop, -1, EV_PERSIST, look_at_carriers, taps);
	return taps;
}

void tp_taps_destroy(struct tp_taps *taps)
{
	tp_taps_discard(taps);
	for (struct space *space = LIST_FIRST(&taps->spaces), *next; space; space = next) {
		next = LIST_NEXT(space, siblings);
		close_space(taps, space, false);
	}
	tp_porter_stop(taps->porter);
	event_free(taps->looking);
	free(taps->prefix);
	free(taps);
}
