/* Address objects, and lists of addresses in rules and pools. */
#include "base/heap.h"
#include "config/literal.h"
#include "config/objects.h"

#include <stdlib.h>
#include <string.h>

/* A list that has been read, but not yet expanded: a wrong one costs no copying. */
struct members {
	struct tp_address_set literals;
	struct tp_list_choice lists;
	unsigned *objects;
	size_t object_count;
};

static size_t range_count(const struct tp_address_set *set)
{
	return set->of[TP_IPV4].count + set->of[TP_IPV6].count;
}

static bool read_interface(const struct tp_loader *loader, const struct tp_node *node,
			   const char *name, struct tp_address_set *set)
{
	unsigned position;

	if (!tp_names_resolve(&loader->interfaces, node, name, &position))
		return false;

	const struct tp_interface_config *interface = &loader->config->interfaces[position];
	/* Without a member's own, so that every member decides alike. */
	size_t count = tp_shared_address_count(interface);
	if (count == 0 && !loader->lost_address)
		tp_complain(node, "interface \"%s\" has no addresses", name);
	for (size_t i = 0; i < count; i++) {
		struct tp_address own = interface->addresses[i].address;

		tp_range_set_add(&set->of[own.family], own.value, own.value);
	}
	return count > 0;
}

/* For text that names no object: whether a mistake in it is best explained as a bad literal. */
static bool looks_like_literal(const char *text)
{
	bool is_dotted = strchr(text, '.') != NULL && text[strspn(text, "0123456789.- ")] == '\0';

	return is_dotted || strpbrk(text, "/:") != NULL || tp_is_literal(text);
}

static bool read_feed(const struct tp_loader *loader, const struct tp_node *node, const char *name,
		      struct tp_list_choice *choice)
{
	unsigned position;

	if (!tp_resolve_feed(loader, node, name, TP_FEED_ADDRESSES, &position))
		return false;
	choice->feeds |= UINT64_C(1) << position;
	return true;
}

static bool read_member(const struct tp_loader *loader, const struct tp_node *node,
			struct members *members)
{
	const char *text = tp_node_text(node);
	unsigned position;

	if (text == NULL)
		return false;
	if (tp_names_find(&loader->addresses, text, &position)) {
		members->objects[members->object_count++] = position;
		return loader->address_objects[position] != NULL;
	}

	const char *interface = tp_name_of_kind(text, "interface");
	const char *feed = tp_name_of_kind(text, "feed");
	const char *country = tp_name_of_kind(text, "country");

	if (interface != NULL)
		return read_interface(loader, node, interface, &members->literals);
	if (feed != NULL)
		return read_feed(loader, node, feed, &members->lists);
	if (country != NULL)
		return tp_read_country(loader, node, country, &members->lists);
	if (looks_like_literal(text))
		return tp_read_addresses(node, &members->literals);
	return tp_names_resolve(&loader->addresses, node, text, &position);
}

/* What has no feed or country, as most have not, takes no room for them. */
static const struct tp_list_match *keep_lists(struct tp_loader *loader, struct tp_list_match lists)
{
	if (tp_list_choice_is_empty(&lists.wanted) && tp_list_choice_is_empty(&lists.unwanted))
		return NULL;
	return memcpy(tp_storage_allocate(loader->storage, 1, sizeof(lists)), &lists,
		      sizeof(lists));
}

static struct tp_list_choice lists_in(const struct tp_addresses *addresses)
{
	return addresses != NULL && addresses->lists != NULL ? addresses->lists->wanted
							     : (struct tp_list_choice){0};
}

static const struct tp_addresses *unite(struct tp_loader *loader, const struct tp_node *list,
					const struct members *members)
{
	const struct tp_addresses **objects = loader->address_objects;
	size_t count = range_count(&members->literals);

	if (count == 0 && tp_list_choice_is_empty(&members->lists) && members->object_count == 1)
		return objects[members->objects[0]];
	for (size_t i = 0; i < members->object_count; i++)
		count += range_count(&objects[members->objects[i]]->written);
	if (!tp_reserve_ranges(loader, list, count))
		return NULL;

	struct tp_addresses *all = tp_storage_allocate(loader->storage, 1, sizeof(*all));
	struct tp_list_match lists = {.written = &all->written, .wanted = members->lists};

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		struct tp_range_set *set = &all->written.of[family];

		tp_range_set_add_all(set, &members->literals.of[family]);
		for (size_t i = 0; i < members->object_count; i++)
			tp_range_set_add_all(set,
					     &objects[members->objects[i]]->written.of[family]);
		tp_storage_seal(loader->storage, set);
	}
	for (size_t i = 0; i < members->object_count; i++) {
		struct tp_list_choice more = lists_in(objects[members->objects[i]]);

		tp_list_choice_add_all(&lists.wanted, &more);
	}
	all->lists = keep_lists(loader, lists);
	all->possible = all->lists == NULL ? &all->written : NULL;
	return all;
}

static const struct tp_addresses *expand(struct tp_loader *loader, const struct tp_node *list)
{
	struct members members = {.objects = tp_allocate(tp_node_count(list), sizeof(unsigned))};
	bool good = list->fits;

	for (struct tp_node item = {0}; tp_node_next(list, &item);)
		good &= read_member(loader, &item, &members);

	const struct tp_addresses *all = good ? unite(loader, list, &members) : NULL;
	tp_range_set_clear(&members.literals.of[TP_IPV4]);
	tp_range_set_clear(&members.literals.of[TP_IPV6]);
	free(members.objects);
	return all;
}

/* A NULL `set` stands for every address. */
static const struct tp_address_set *subtract(struct tp_loader *loader,
					     const struct tp_address_set *set,
					     const struct tp_address_set *unwanted)
{
	struct tp_address_set *rest = tp_storage_allocate(loader->storage, 1, sizeof(*rest));

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++) {
		if (set == NULL)
			tp_range_set_add(&rest->of[family], 0, tp_family_last(family));
		else
			tp_range_set_add_all(&rest->of[family], &set->of[family]);
		tp_range_set_subtract(&rest->of[family], &unwanted->of[family]);
		tp_storage_seal(loader->storage, &rest->of[family]);
	}
	return rest;
}

static const struct tp_addresses *
expand_except(struct tp_loader *loader, const struct tp_node *list, const struct tp_node *except)
{
	const struct tp_addresses *wanted = expand(loader, list);
	const struct tp_addresses *unwanted = expand(loader, except);

	if ((wanted == NULL && list->value != NULL) || unwanted == NULL)
		return NULL;

	const struct tp_address_set *set = wanted != NULL ? wanted->possible : NULL;
	size_t count =
		range_count(&unwanted->written) + (set != NULL ? range_count(set) : TP_FAMILIES);

	if (!tp_reserve_ranges(loader, except, count))
		return NULL;

	struct tp_addresses *rest = tp_storage_allocate(loader->storage, 1, sizeof(*rest));

	rest->possible = subtract(loader, set, &unwanted->written);
	rest->lists =
		keep_lists(loader, (struct tp_list_match){wanted != NULL ? &wanted->written : NULL,
							  lists_in(wanted), lists_in(unwanted)});
	return rest;
}

const struct tp_addresses *tp_expand_addresses(struct tp_loader *loader, const struct tp_node *list,
					       const struct tp_node *except)
{
	const void **shared = tp_list_cache_slot(&loader->address_lists, list, except);

	if (*shared == NULL && except != NULL && except->value != NULL)
		*shared = expand_except(loader, list, except);
	else if (*shared == NULL)
		*shared = expand(loader, list);
	return *shared;
}

static void load_object(struct tp_loader *loader, const struct tp_node *object,
			const struct tp_node *members)
{
	loader->address_objects[object->index] = expand(loader, members);
}

void tp_load_addresses(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_node map = tp_node_get(root, "addresses");

	loader->addresses = tp_names_of(&map, "address");
	loader->address_objects = tp_allocate(tp_node_count(&map), sizeof(struct tp_addresses *));
	tp_visit_objects(loader, &map, &loader->addresses, load_object);
}
