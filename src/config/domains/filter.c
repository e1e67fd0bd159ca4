/* A policy's `filter`. */
#include "config/domains/filter.h"

#include "config/domains/line.h"
#include "config/literal.h"
#include "config/loader.h"

#include <string.h>

static void read_member(const struct tp_loader *loader, const struct tp_node *node,
			const char *text, struct tp_filter_list *list)
{
	const char *feed = tp_name_of_kind(text, "feed");
	struct tp_url entry;
	unsigned position;

	if (feed != NULL) {
		if (tp_resolve_feed(loader, node, feed, TP_FEED_DOMAINS, &position))
			list->feeds |= UINT64_C(1) << position;
		return;
	}

	const char *fault = tp_domain_entry_parse(
		(struct tp_bytes){(const uint8_t *)text, strlen(text)}, &entry);

	if (fault != NULL)
		tp_complain(node, "\"%s\" is not a domain, a URL or a feed: %s", text, fault);
	else
		tp_domain_list_add(&list->written, entry.text);
}

static void load_list(struct tp_loader *loader, const struct tp_node *members,
		      struct tp_filter_list *list)
{
	for (struct tp_node item = {0}; tp_node_next(members, &item);)
		if (tp_node_text(&item) != NULL)
			read_member(loader, &item, tp_node_text(&item), list);
	tp_domain_list_finish(&list->written);
	tp_storage_adopt(loader->storage, list->written.text);
	tp_storage_adopt(loader->storage, list->written.slots);
}

void tp_load_policy_filter(struct tp_loader *loader, const struct tp_node *node,
			   struct tp_policy_config *policy)
{
	struct tp_node value = tp_node_get(node, "filter");
	struct tp_node block = tp_node_get(&value, "block"), allow = tp_node_get(&value, "allow");

	if (!value.fits)
		return;

	struct tp_filter_config *filter = tp_storage_allocate(loader->storage, 1, sizeof(*filter));

	load_list(loader, &block, &filter->block);
	load_list(loader, &allow, &filter->allow);
	filter->blocks_by_default = tp_node_setting(&value, "default");
	policy->filter = filter;
	if (policy->action != TP_ACTION_PERMIT)
		tp_complain(&value, "only a policy that permits has traffic to filter");
	else if (block.value == NULL && tp_node_get(&value, "default").value == NULL)
		tp_complain(&value,
			    "it blocks nothing; give it \"block\", or \"default\": \"block\"");
}
