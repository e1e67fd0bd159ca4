#include "pipeline/shields.h"

#include "base/heap.h"
#include "base/log.h"
#include "runtime/shield/forwarding.h"
#include "runtime/shield/shield.h"
#include "runtime/shield/table.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct slot {
	struct tp_list *list; /* NULL while it is empty, and then there is no table. */
	int table;
};

struct tp_shields {
	struct slot slots[TP_MAX_PORTS][TP_SLOTS];
	/* Whose management each shield has. It is only compared: a configuration is made while the
	 * one before it lives, so the two never have one address. */
	const struct tp_config *managed_by[TP_MAX_PORTS];
};

static const char table_refused[] =
	"the kernel refused a table for the XDP shield, which keeps the one before; "
	"is memory short?";

static void empty(struct slot *slot)
{
	if (slot->list)
		close(slot->table);
	tp_list_release(slot->list);
	slot->list = NULL;
}

static int table_for(const struct tp_shields *shields, const struct tp_list *list)
{
	for (unsigned port = 0; port < TP_MAX_PORTS; port++)
		for (enum tp_shield_slot slot = 0; slot < TP_SLOTS; slot++)
			if (shields->slots[port][slot].list == list)
				return fcntl(shields->slots[port][slot].table, F_DUPFD_CLOEXEC, 0);
	return tp_shield_table_of_list(&list->addresses);
}

static bool put(struct tp_shields *shields, struct tp_shield *shield, unsigned port,
		enum tp_shield_slot place, struct tp_list *list)
{
	struct slot *slot = &shields->slots[port][place];

	if (slot->list == list)
		return true;

	int table = list ? table_for(shields, list) : TP_NO_TABLE;

	if (list && table < 0)
		return false;

	struct slot next = {tp_list_retain(list), table};
	bool is_put = tp_shield_put(shield, place, table);

	empty(is_put ? slot : &next);
	if (is_put)
		*slot = next;
	return is_put;
}

/* TP_SLOTS if no slot has a list of that feed. */
static enum tp_shield_slot slot_of_feed(const struct slot *slots, const char *name)
{
	enum tp_shield_slot slot = TP_SLOT_FIRST_FEED;

	while (slot < TP_SLOTS && !(slots[slot].list && strcmp(slots[slot].list->name, name) == 0))
		slot++;
	return slot;
}

/* A feed keeps its slot, so that no packet finds it missing. Newcomers take the first that are
 * left, and so are in force before the last of those that leave has gone. */
static void assign_slots(const struct slot *slots, const struct tp_xdp_config *xdp,
			 const struct tp_lists *lists, struct tp_list **wanted)
{
	struct tp_list *newcomers[TP_MAX_XDP_FEEDS];
	size_t count = 0;

	wanted[TP_SLOT_BLOCKS] = lists->blocks;
	for (size_t i = 0; i < xdp->feed_count; i++) {
		struct tp_list *feed = lists->feeds[xdp->feeds[i]];

		if (!feed)
			continue;

		enum tp_shield_slot slot = slot_of_feed(slots, feed->name);

		*(slot < TP_SLOTS ? &wanted[slot] : &newcomers[count++]) = feed;
	}
	for (enum tp_shield_slot slot = TP_SLOT_FIRST_FEED; slot < TP_SLOTS && count > 0; slot++)
		if (!wanted[slot])
			wanted[slot] = newcomers[--count];
}

/* The settings of a running port. NULL if a commit has removed it or changed its kind. */
static const struct tp_xdp_config *settings_of(const struct tp_pipeline *pipeline, unsigned running)
{
	const struct tp_config *config = pipeline->snapshot->config;

	for (size_t i = 0; i < config->port_count; i++)
		if (tp_hardware_port(&pipeline->hardware, config, i) == running &&
		    config->ports[i].xdp.takes_shield)
			return &config->ports[i].xdp;
	return NULL;
}

/* Settings for another interface, or none, wait for the restart, so that nobody is locked out. */
static bool follow_management(struct tp_pipeline *pipeline, const struct tp_port *port,
			      unsigned running, const struct tp_xdp_config *xdp)
{
	const struct tp_config *config = pipeline->snapshot->config;
	const struct tp_config **managed_by = &pipeline->shields->managed_by[running];

	if (*managed_by == config)
		return true;

	bool applies = xdp && strcmp(xdp->interface, port->config->xdp.interface) == 0;
	bool is_done = !applies || tp_shield_set_management(port->shield, xdp->management);

	*managed_by = is_done ? config : NULL;
	return is_done;
}

static bool fill_shield(struct tp_pipeline *pipeline, const struct tp_port *port, unsigned running,
			const struct tp_xdp_config *xdp)
{
	static const struct tp_xdp_config no_feeds;
	struct tp_list *wanted[TP_SLOTS] = {0};
	bool is_filled = follow_management(pipeline, port, running, xdp);

	assign_slots(pipeline->shields->slots[running], xdp ?: &no_feeds,
		     &pipeline->snapshot->lists, wanted);
	for (enum tp_shield_slot slot = TP_SLOT_BLOCKS; slot < TP_SLOTS; slot++)
		is_filled &= put(pipeline->shields, port->shield, running, slot, wanted[slot]);
	return is_filled;
}

/* Returns the port's warning, or NULL. */
static const char *update(struct tp_pipeline *pipeline, const struct tp_port *port,
			  unsigned running)
{
	const struct tp_xdp_config *xdp = settings_of(pipeline, running);

	if (!port->shield)
		return xdp && tp_xdp_is_used(xdp)
			       ? "it started without the XDP shield, so its xdp settings do nothing"
			       : NULL;
	if (!fill_shield(pipeline, port, running, xdp))
		return table_refused;
	if (tp_kernel_forwards(port->config->xdp.interface))
		return "the kernel has IP forwarding on, so it forwards this port's traffic "
		       "unfiltered before turnpike-dp starts";
	return NULL;
}

void tp_shields_update(struct tp_pipeline *pipeline, struct tp_ports *ports)
{
	if (!pipeline->shields)
		pipeline->shields = tp_allocate(1, sizeof(*pipeline->shields));
	for (unsigned running = 0; running < ports->count; running++) {
		struct tp_port *port = &ports->each[running];

		if (!port->config->xdp.interface)
			continue;

		const char *warning = update(pipeline, port, running);

		if (warning && warning != port->warning)
			tp_log("ports.%s: %s", port->config->name, warning);
		port->warning = warning;
	}
}

bool tp_shields_open(const struct tp_ports *ports, struct tp_error *error)
{
	for (unsigned running = 0; running < ports->count; running++) {
		const struct tp_port *port = &ports->each[running];

		if (port->warning == table_refused)
			return tp_fail(error,
				       "ports.%s: the kernel refused the XDP shield's first tables",
				       port->config->name);
		if (port->shield)
			tp_shield_open(port->shield);
	}
	return true;
}

void tp_shields_free(struct tp_shields *shields)
{
	for (unsigned port = 0; shields && port < TP_MAX_PORTS; port++)
		for (enum tp_shield_slot slot = 0; slot < TP_SLOTS; slot++)
			empty(&shields->slots[port][slot]);
	free(shields);
}
