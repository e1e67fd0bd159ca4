/* The name and the match that policies and NAT rules share. A match that covers everything becomes
 * NULL, however it was written, but for zones where there are tenants. */
#include "config/loader.h"

#include <string.h>

static bool covers(const struct tp_range_set *set, tp_u128 last)
{
	return set->count == 1 && set->ranges[0].first == 0 && set->ranges[0].last == last;
}

/* A zone of the user's own may have that name. */
static bool is_self(const struct tp_loader *loader, const char *name)
{
	unsigned zone;

	return name != NULL && strcmp(name, "self") == 0 &&
	       !tp_names_find(&loader->zones, name, &zone);
}

static const struct tp_range_set *expand_zones(struct tp_loader *loader, const struct tp_node *list)
{
	struct tp_range_set *zones = tp_storage_allocate(loader->storage, 1, sizeof(*zones));
	bool limited = true, has_self = false;
	unsigned zone;

	for (struct tp_node item = {0}; tp_node_next(list, &item);) {
		const char *name = tp_node_text(&item);
		bool is_any = name != NULL && strcmp(name, "any") == 0;

		if (is_self(loader, name))
			has_self = true;
		else if (!is_any && tp_names_resolve(&loader->zones, &item, name, &zone))
			tp_range_set_add(zones, zone, zone);
		else
			limited = false;
	}
	if (has_self)
		tp_range_set_add(zones, TP_SELF_ZONE, TP_SELF_ZONE);
	if (has_self && !limited && loader->config->zone_count > loader->zones.first)
		tp_range_set_add(zones, loader->zones.first, loader->config->zone_count - 1);
	tp_storage_seal(loader->storage, zones);
	return limited || has_self ? zones : loader->any_zone;
}

static const struct tp_range_set *load_zones(struct tp_loader *loader, const struct tp_node *rule,
					     const char *key)
{
	struct tp_node list = tp_node_get(rule, key);

	if (!list.fits)
		return loader->any_zone;

	const void **shared = tp_list_cache_slot(&loader->zone_lists, &list, NULL);
	bool is_policy_target = strcmp(key, "to") == 0 && tp_shape_field(rule->shape, "action");

	if (*shared == NULL)
		*shared = expand_zones(loader, &list);
	if (tp_zones_have_self(*shared) && !is_policy_target)
		tp_complain(&list, "only a policy's \"to\" can name \"self\", the firewall itself");
	return *shared;
}

static const struct tp_address_set *load_addresses(struct tp_loader *loader,
						   const struct tp_node *rule, const char *key,
						   const char *except_key,
						   const struct tp_list_match **lists)
{
	struct tp_node list = tp_node_get(rule, key);
	struct tp_node except = tp_node_get(rule, except_key);

	if (list.value == NULL && except.value == NULL)
		return NULL;

	const struct tp_addresses *addresses = tp_expand_addresses(loader, &list, &except);
	if (addresses == NULL)
		return NULL;
	*lists = addresses->lists;

	const struct tp_address_set *set = addresses->possible;
	if (set != NULL && covers(&set->of[TP_IPV4], tp_family_last(TP_IPV4)) &&
	    covers(&set->of[TP_IPV6], tp_family_last(TP_IPV6)))
		return NULL;
	return set;
}

static void load_services(struct tp_loader *loader, const struct tp_node *rule,
			  struct tp_match_config *match)
{
	struct tp_node node = tp_node_get(rule, "service");
	const struct tp_service_list *list = node.fits ? tp_expand_services(loader, &node) : NULL;

	if (list == NULL)
		return;
	match->gateway_services = list->gateway_entries;
	match->gateway_service_count = list->gateway_count;
	if (list->has_settings) {
		match->services = list->entries;
		match->service_count = list->count;
	}
	if (list->has_settings || !covers(&list->match, tp_service_number(UINT8_MAX, UINT16_MAX)))
		match->service = &list->match;
}

void tp_load_rule(struct tp_loader *loader, const struct tp_node *node, const char *kind,
		  struct tp_rule_config *rule)
{
	struct tp_node name = tp_node_get(node, "name");
	struct tp_match_config *match = &rule->match;

	rule->name = tp_qualified_name(loader, tp_node_text(&name));
	if (rule->name != NULL)
		tp_claim(&name, "the %s name \"%s\"", kind, tp_node_text(&name));
	rule->disabled = tp_node_setting(node, "disabled");

	/* The description says which of these a kind of rule has. */
	match->from = load_zones(loader, node, "from");
	if (tp_shape_field(node->shape, "to") != NULL)
		match->to = load_zones(loader, node, "to");
	if (tp_shape_field(node->shape, "source") != NULL) {
		match->source = load_addresses(loader, node, "source", "source-except",
					       &match->source_lists);
		match->destination =
			load_addresses(loader, node, "destination", "destination-except",
				       &match->destination_lists);
		load_services(loader, node, match);
	}
}
