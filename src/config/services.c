/* Service objects, and lists of services in rules.
 *
 * Both expand to entries in the order written. Source ports, a timeout and a gateway are an entry's
 * settings. A service passes its own on to its members: a member keeps its timeout if it has one,
 * its gateway unless that is switched off, and only the source ports that both allow. */
#include "base/heap.h"
#include "config/gateway.h"
#include "config/literal.h"
#include "config/objects.h"
#include "config/predefined.h"

#include <stdlib.h>
#include <string.h>

struct entries {
	const struct tp_service_config **items;
	size_t count, capacity;
};

static bool has_settings(const struct tp_service_config *service)
{
	return service->source_ports.count > 0 || service->timeout_s > 0;
}

static void append(struct entries *entries, const struct tp_service_config *entry)
{
	entries->items = tp_grow(entries->items, &entries->capacity, entries->count + 1,
				 sizeof(struct tp_service_config *));
	entries->items[entries->count++] = entry;
}

static struct tp_service_config *copy_entry(struct tp_loader *loader,
					    const struct tp_service_config *model)
{
	struct tp_service_config *entry = tp_storage_allocate(loader->storage, 1, sizeof(*entry));

	*entry = *model;
	return entry;
}

static struct tp_range_set intersect(const struct tp_range_set *a, const struct tp_range_set *b)
{
	struct tp_range_set both = {0}, only_a = {0};

	tp_range_set_add_all(&only_a, a);
	tp_range_set_subtract(&only_a, b);
	tp_range_set_add_all(&both, a);
	tp_range_set_subtract(&both, &only_a);
	tp_range_set_clear(&only_a);
	return both;
}

/* `member` with its owner's settings applied, or NULL after a problem. */
static const struct tp_service_config *inherit(struct tp_loader *loader, const struct tp_node *node,
					       const struct tp_service_config *member,
					       const struct tp_service_config *owner)
{
	if (!has_settings(owner) && owner->gateway == TP_GATEWAY_USUAL)
		return member;

	struct tp_service_config *entry = copy_entry(loader, member);
	if (entry->timeout_s == 0)
		entry->timeout_s = owner->timeout_s;
	if (entry->gateway == TP_GATEWAY_USUAL || owner->gateway == TP_GATEWAY_OFF)
		entry->gateway = owner->gateway;
	if (member->source_ports.count == 0)
		entry->source_ports = owner->source_ports;
	if (member->source_ports.count == 0 || owner->source_ports.count == 0)
		return entry;

	if (!tp_reserve_ranges(loader, node,
			       member->source_ports.count + owner->source_ports.count))
		return NULL;
	entry->source_ports = intersect(&member->source_ports, &owner->source_ports);
	tp_storage_seal(loader->storage, &entry->source_ports);
	if (entry->source_ports.count > 0)
		return entry;
	tp_complain(node, "\"%s\" and \"%s\" share no source port", member->name, owner->name);
	return NULL;
}

static bool add_object(struct tp_loader *loader, const struct tp_node *node,
		       const struct tp_service_config *owner, struct entries *entries)
{
	unsigned position;

	if (!tp_names_resolve(&loader->services, node, tp_node_text(node), &position))
		return false;

	const struct tp_service_list *object = loader->service_objects[position];
	if (object == NULL)
		return false;
	for (size_t i = 0; i < object->count; i++) {
		const struct tp_service_config *entry = object->entries[i];

		if (!tp_reserve_ranges(loader, node, entry->match.count))
			return false;
		entry = inherit(loader, node, entry, owner);
		if (entry == NULL)
			return false;
		append(entries, entry);
	}
	return true;
}

static bool add_literal(struct tp_loader *loader, const struct tp_node *node,
			const struct tp_service_config *owner, struct entries *entries)
{
	struct tp_range range;

	if (!tp_read_service(node, &range) || !tp_reserve_ranges(loader, node, 1))
		return false;
	if (owner->gateway > TP_GATEWAY_OFF &&
	    !tp_gateway_reads(owner->gateway, (uint8_t)(range.first >> 16))) {
		tp_complain(node, "the %s gateway does not read this protocol",
			    tp_gateway_name(owner->gateway));
		return false;
	}

	struct tp_service_config *entry = copy_entry(loader, owner);
	tp_range_set_add(&entry->match, range.first, range.last);
	tp_storage_seal(loader->storage, &entry->match);
	append(entries, entry);
	return true;
}

static bool is_literal(const struct tp_node *node)
{
	const char *text = tp_node_text(node);

	return text != NULL && (strchr(text, '/') != NULL || strcmp(text, "any") == 0);
}

/* `owner` gives the name and settings, and has an empty match. */
static struct tp_service_list *expand(struct tp_loader *loader, const struct tp_node *members,
				      const struct tp_service_config *owner)
{
	struct entries entries = {0}, with_gateway = {0};
	bool good = members->fits;

	for (struct tp_node item = {0}; tp_node_next(members, &item);)
		good &= is_literal(&item) ? add_literal(loader, &item, owner, &entries)
					  : add_object(loader, &item, owner, &entries);
	if (!good) {
		free(entries.items);
		return NULL;
	}

	struct tp_service_list *list = tp_storage_allocate(loader->storage, 1, sizeof(*list));
	list->entries = tp_storage_adopt(loader->storage, entries.items);
	list->count = entries.count;
	for (size_t i = 0; i < list->count; i++) {
		tp_range_set_add_all(&list->match, &list->entries[i]->match);
		list->has_settings |= has_settings(list->entries[i]);
		if (list->entries[i]->gateway != TP_GATEWAY_USUAL)
			append(&with_gateway, list->entries[i]);
	}
	list->gateway_entries = tp_storage_adopt(loader->storage, with_gateway.items);
	list->gateway_count = with_gateway.count;
	tp_storage_seal(loader->storage, &list->match);
	return list;
}

const struct tp_service_list *tp_expand_services(struct tp_loader *loader,
						 const struct tp_node *list)
{
	static const struct tp_service_config nameless;
	const void **shared = tp_list_cache_slot(&loader->service_lists, list, NULL);

	if (*shared == NULL)
		*shared = expand(loader, list, &nameless);
	return *shared;
}

/* Makes one entry of a service whose members add no settings to its own. Inherited source ports are
 * the owner's very ranges, so comparing pointers is enough. */
static void merge_if_uniform(struct tp_loader *loader, struct tp_service_list *list,
			     const struct tp_service_config *owner)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->entries[i]->timeout_s != owner->timeout_s ||
		    list->entries[i]->gateway != owner->gateway ||
		    list->entries[i]->source_ports.ranges != owner->source_ports.ranges)
			return;
	}

	struct tp_service_config *whole = copy_entry(loader, owner);
	whole->match = list->match;
	list->entries[0] = whole;
	list->count = 1;
}

static struct tp_range_set read_source_ports(struct tp_loader *loader, const struct tp_node *object)
{
	struct tp_node list = tp_node_get(object, "source-port");
	struct tp_range_set ports = {0};
	struct tp_range range;

	for (struct tp_node item = {0}; tp_node_next(&list, &item);) {
		if (tp_read_ports(&item, &range))
			tp_range_set_add(&ports, range.first, range.last);
	}
	tp_storage_seal(loader->storage, &ports);
	return ports;
}

static void load_object(struct tp_loader *loader, const struct tp_node *object,
			const struct tp_node *members)
{
	struct tp_service_config owner = {
		.name = tp_storage_copy(loader->storage, object->key),
		.source_ports = read_source_ports(loader, object),
		.timeout_s = tp_node_setting(object, "timeout"),
		.gateway = tp_node_setting(object, "gateway"),
	};
	struct tp_service_list *list = expand(loader, members, &owner);

	if (list != NULL)
		merge_if_uniform(loader, list, &owner);
	loader->service_objects[object->index] = list;
}

void tp_load_gateways(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node switches = tp_node_get(root, "gateways");

	for (enum tp_gateway gateway = TP_GATEWAY_FTP; gateway < TP_GATEWAYS; gateway++)
		loader->config->has_gateway[gateway] =
			tp_node_setting(&switches, tp_gateway_name(gateway));
}

void tp_load_services(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node written = tp_node_get(root, "services");
	struct tp_node map = written;

	/* The user's definitions win, so that a new predefined name never breaks a file. */
	map.value = tp_predefined_services();
	map.fits = true;
	json_object_update(map.value, written.value);

	loader->services = tp_names_of(&map, "service");
	loader->services.unreadable = written.value != NULL && !written.fits;
	loader->service_objects =
		tp_allocate(tp_node_count(&map), sizeof(struct tp_service_list *));
	tp_visit_objects(loader, &map, &loader->services, load_object);
	json_decref(map.value);
}
