/* A policy's `application`. */
#include "config/application/catalog.h"
#include "config/loader.h"
#include "config/nearest.h"

#include <string.h>

static const char *word_for(unsigned number, bool is_category)
{
	return is_category ? tp_applications[number].category : tp_applications[number].name;
}

static void complain(const struct tp_node *item, const char *word, bool is_category)
{
	struct tp_nearest search = tp_nearest_start(item, word);

	for (unsigned number = 0; number < tp_application_count; number++)
		if (!tp_nearest_consider(&search, word_for(number, is_category)))
			break;
	tp_nearest_complain(&search, "application");
}

static void add_named(struct tp_range_set *numbers, const struct tp_node *item)
{
	const char *word = tp_node_text(item);
	bool is_category = strchr(word, '/') != NULL, is_known = false;

	for (unsigned number = 0; number < tp_application_count; number++) {
		if (strcmp(word, word_for(number, is_category)) != 0)
			continue;
		tp_range_set_add(numbers, number, number);
		is_known = true;
	}
	if (!is_known)
		complain(item, word, is_category);
}

void tp_load_policy_application(struct tp_loader *loader, const struct tp_node *node,
				struct tp_policy_config *policy)
{
	struct tp_node list = tp_node_get(node, "application");
	bool has_any = false;

	if (!list.fits)
		return;

	struct tp_range_set *numbers = tp_storage_allocate(loader->storage, 1, sizeof(*numbers));

	for (struct tp_node item = {0}; tp_node_next(&list, &item);) {
		if (item.fits && strcmp(tp_node_text(&item), "any") == 0)
			has_any = true;
		else if (item.fits)
			add_named(numbers, &item);
	}
	tp_storage_seal(loader->storage, numbers);
	policy->rule.match.applications = has_any ? NULL : numbers;
}
