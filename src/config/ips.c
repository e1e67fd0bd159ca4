/* The `ips` and `inspection` keys, and a policy's `ips`. Only the data plane reads rule files. */
#include "config/loader.h"

static struct tp_texts load_texts(struct tp_loader *loader, const struct tp_node *record,
				  const char *key)
{
	struct tp_node list = tp_node_get(record, key);
	struct tp_texts texts = {
		.items = tp_storage_allocate(loader->storage, tp_node_count(&list), sizeof(char *)),
	};

	for (struct tp_node item = {0}; tp_node_next(&list, &item);)
		if (item.fits)
			texts.items[texts.count++] =
				tp_storage_copy(loader->storage, tp_node_text(&item));
	return texts;
}

static void load_choice(struct tp_loader *loader, const struct tp_node *ips, const char *key,
			struct tp_rule_choice *choice)
{
	struct tp_node node = tp_node_get(ips, key), sids = tp_node_get(&node, "sids");

	for (struct tp_node item = {0}; tp_node_next(&sids, &item);)
		tp_range_set_add(&choice->sids, tp_node_number(&item), tp_node_number(&item));
	tp_storage_seal(loader->storage, &choice->sids);
	choice->classes = load_texts(loader, &node, "classes");
}

static void load_variables(struct tp_loader *loader, const struct tp_node *node,
			   struct tp_ips_config *ips)
{
	struct tp_node map = tp_node_get(node, "variables");

	ips->variable_count = tp_node_count(&map);
	ips->variables =
		tp_storage_allocate(loader->storage, ips->variable_count, sizeof(*ips->variables));
	for (struct tp_node item = {0}; tp_node_next(&map, &item);) {
		char number[sizeof("65535")];

		snprintf(number, sizeof(number), "%hu", (uint16_t)json_integer_value(item.value));
		ips->variables[item.index] = (struct tp_rule_variable){
			tp_storage_copy(loader->storage, item.key),
			tp_storage_copy(loader->storage,
					json_is_string(item.value) ? tp_node_text(&item) : number),
		};
	}
}

void tp_load_ips(struct tp_loader *loader, const struct tp_node *root)
{
	struct tp_ips_config *ips = &loader->config->ips;
	struct tp_node node = tp_node_get(root, "ips");
	struct tp_node classification = tp_node_get(&node, "classification");
	struct tp_node inspection = tp_node_get(root, "inspection");

	loader->has_ips = node.value != NULL;
	loader->config->inspection_memory = (size_t)tp_node_setting(&inspection, "memory") << 20;
	ips->files = load_texts(loader, &node, "rules");
	ips->classification = tp_storage_copy(loader->storage, tp_node_text(&classification));
	load_variables(loader, &node, ips);
	load_choice(loader, &node, "disable", &ips->disabled);
	load_choice(loader, &node, "drop", &ips->dropping);
}

void tp_load_policy_ips(const struct tp_loader *loader, const struct tp_node *node,
			struct tp_policy_config *policy)
{
	struct tp_node ips = tp_node_get(node, "ips");
	struct tp_node depth = tp_node_get(&ips, "depth"), fail = tp_node_get(&ips, "fail");

	if (!ips.fits)
		return;
	policy->ips.mode = tp_node_setting(&ips, "mode");
	policy->ips.depth = depth.fits ? tp_node_number(&depth) : TP_DEFAULT_DEPTH;
	policy->ips.fails_closed =
		fail.fits ? tp_node_number(&fail) : policy->ips.mode == TP_IPS_BLOCK;
	if (!loader->has_ips)
		tp_complain(&ips, "there are no rules; name their files in ips.rules");
	else if (policy->action != TP_ACTION_PERMIT)
		tp_complain(&ips, "only a policy that permits has traffic to inspect");
}
