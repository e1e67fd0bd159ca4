/* A policy's `user`, `schedule` and `dscp`. */
#include "config/loader.h"
#include "config/user_name.h"

#include <string.h>

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static void add_name(struct tp_loader *loader, const struct tp_node *item,
		     struct tp_user_match *match)
{
	const char *text = tp_node_text(item);
	const char *group = after_prefix(text, "group/"), *user = after_prefix(text, "user/");
	struct tp_name_set *set = group ? &match->groups : &match->users;

	if (!group && !user && strchr(text, '/')) {
		tp_complain(item,
			    "write a group as group/NAME, and a user with a slash as user/NAME");
		return;
	}

	char *folded = tp_user_name_fold(group ?: user ?: text);

	if (folded)
		set->names[set->count++] = tp_storage_adopt(loader->storage, folded);
	else
		tp_complain(item, "a name must be " TP_USER_NAME_RULE);
}

static const struct tp_user_match *load_users(struct tp_loader *loader, const struct tp_node *list)
{
	struct tp_user_match *match = tp_storage_allocate(loader->storage, 1, sizeof(*match));
	bool takes_any = false;

	match->users.names =
		tp_storage_allocate(loader->storage, tp_node_count(list), sizeof(char *));
	match->groups.names =
		tp_storage_allocate(loader->storage, tp_node_count(list), sizeof(char *));
	for (struct tp_node item = {0}; tp_node_next(list, &item);) {
		if (!item.fits)
			continue;
		if (strcmp(tp_node_text(&item), "any") == 0)
			takes_any = true;
		else if (strcmp(tp_node_text(&item), "signed-in") == 0)
			match->takes_signed_in = true;
		else if (strcmp(tp_node_text(&item), "unknown") == 0)
			match->takes_unknown = true;
		else
			add_name(loader, &item, match);
	}
	tp_name_set_arrange(&match->users);
	tp_name_set_arrange(&match->groups);
	if (loader->tenant && !takes_any)
		tp_complain(list, "nobody signs in to a tenant");
	return takes_any ? NULL : match;
}

static uint64_t load_dscps(const struct tp_node *list)
{
	uint64_t dscps = 0;

	for (struct tp_node item = {0}; tp_node_next(list, &item);)
		if (item.fits)
			dscps |= UINT64_C(1) << tp_node_number(&item);
	return dscps ?: UINT64_MAX;
}

void tp_load_policy_conditions(struct tp_loader *loader, const struct tp_node *node,
			       struct tp_policy_config *policy)
{
	struct tp_node users = tp_node_get(node, "user"), dscps = tp_node_get(node, "dscp");
	struct tp_node schedule = tp_node_get(node, "schedule");
	struct tp_node finish = tp_node_get(node, "let-finish");
	struct tp_conditions found = {
		.users = users.fits ? load_users(loader, &users) : NULL,
		.lets_finish = tp_node_number(&finish),
		.dscps = load_dscps(&dscps),
	};
	unsigned index;

	if (schedule.fits &&
	    tp_names_resolve(&loader->schedules, &schedule, tp_node_text(&schedule), &index))
		found.schedule = &loader->config->schedules[index];
	if (found.lets_finish && !schedule.value)
		tp_complain(&finish, "needs a \"schedule\"");
	if (found.users || found.schedule || found.dscps != UINT64_MAX)
		policy->rule.match.conditions =
			memcpy(tp_storage_allocate(loader->storage, 1, sizeof(found)), &found,
			       sizeof(found));
}
