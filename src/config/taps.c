/* The `host` key, and the taps of interfaces. */
#include "base/heap.h"
#include "config/loader.h"

#include <ctype.h>
#include <net/if.h>
#include <stdlib.h>

/* Loading a module puts most of these in every namespace. */
static const char *const kernel_names[] = {
	"lo",      "all",     "default", "bonding_masters", "sit0",    "tunl0",    "gre0",
	"gretap0", "erspan0", "ip6gre0", "ip6tnl0",         "ip_vti0", "ip6_vti0",
};

static bool is_word(const char *text, const char *marks)
{
	for (const char *at = text; *at != '\0'; at++)
		if (!isalnum((unsigned char)*at) && (at == text || !strchr(marks, *at)))
			return false;
	return true;
}

/* Dots join the parts of a namespace's name, so with none inside a part no two names are equal.
 * A tenant's name is always such a word. */
static bool check_part(const struct tp_node *node, const char *kind, const char *part)
{
	return is_word(part, "-_") ||
	       tp_complain(node,
			   "%s \"%s\" is part of a namespace's name, so it must be letters and "
			   "digits, with \"-\" or \"_\" after the first",
			   kind, part);
}

static void load_host(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node shared = tp_node_get(root, "host"),
		       own = tp_node_get(loader->member, "host");
	struct tp_node prefix = tp_node_prefer(&own, &shared, "namespaces");
	struct tp_node routing_rate = tp_node_prefer(&own, &shared, "routing-rate");
	struct tp_node rate = tp_node_prefer(&own, &shared, "rate");

	loader->config->host =
		(struct tp_host_config){tp_storage_copy(loader->storage, tp_node_text(&prefix)),
					tp_node_number(&routing_rate), tp_node_number(&rate)};
	check_part(&prefix, "the prefix", loader->config->host.namespaces);
}

static const char *namespace_of(struct tp_loader *loader, const struct tp_node *tap,
				unsigned router)
{
	const char *prefix = loader->config->host.namespaces;
	const char *local = tp_local_name(loader->config->routers[router].name);

	if (router == 0)
		return prefix;
	check_part(tap, "the router", local);

	char *name = loader->tenant ? tp_format("%s.%s.%s", prefix, loader->tenant->name, local)
				    : tp_format("%s.%s", prefix, local);
	const char *kept = tp_storage_copy(loader->storage, name);

	free(name);
	return kept;
}

static bool check_name(const struct tp_node *tap, const char *name)
{
	const char *advice = json_is_true(tap->value) ? "; give the tap a name of its own" : "";

	if (strlen(name) >= IFNAMSIZ)
		return tp_complain(tap, "a tap's name has at most %d bytes%s", IFNAMSIZ - 1,
				   advice);
	if (!is_word(name, "-_."))
		return tp_complain(tap,
				   "a tap's name is letters and digits, with \"-\", \"_\" or \".\" "
				   "after the first%s",
				   advice);
	for (size_t i = 0; i < TP_COUNT(kernel_names); i++)
		if (strcmp(name, kernel_names[i]) == 0)
			return tp_complain(tap, "Linux keeps the name \"%s\" for itself%s", name,
					   advice);
	return true;
}

static bool check_carrier(const struct tp_config *config, const struct tp_node *tap,
			  const struct tp_interface_config *interface)
{
	if (interface->kind == TP_INTERFACE_BRIDGED)
		return tp_complain(tap,
				   "a member of a bridge has no tap; its routed interface can");
	if (interface->port < config->port_count && config->ports[interface->port].is_mirror)
		return tp_complain(tap, "a mirror only listens, so it has no tap");
	return true;
}

static void load_tap(struct tp_loader *loader, const struct tp_node *node)
{
	struct tp_interface_config *interface =
		&loader->config->interfaces[loader->interfaces.first + node->index];
	struct tp_node tap = tp_node_get(node, "tap");
	const char *name = json_is_true(tap.value) ? node->key : tp_node_text(&tap);
	unsigned router = tp_router_of(loader, interface);

	if (!name || !check_carrier(loader->config, &tap, interface) || !check_name(&tap, name))
		return;
	interface->tap = (struct tp_tap_config){tp_storage_copy(loader->storage, name),
						namespace_of(loader, &tap, router)};
	tp_claim(&tap, "the tap %s of router %s", name,
		 tp_local_name(loader->config->routers[router].name));
}

void tp_load_taps(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node map = tp_node_get(root, "interfaces");
	unsigned count = 0;

	if (!loader->tenant)
		load_host(loader, root);
	for (struct tp_node node = {0}; tp_node_next(&map, &node);)
		load_tap(loader, &node);
	for (size_t i = loader->interfaces.first; i < loader->config->interface_count; i++)
		count += loader->config->interfaces[i].tap.name != NULL;
	if (loader->tenant && count > loader->tenant->max_taps)
		tp_complain(&map, "has %u taps; the quota is %u", count, loader->tenant->max_taps);
}
