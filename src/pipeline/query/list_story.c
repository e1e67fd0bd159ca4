#include "pipeline/query/list_story.h"

#include "base/heap.h"

#include <stdlib.h>

static void add_name(char **text, struct tp_address address, const char *kind, const char *name)
{
	char *longer =
		*text ? tp_format("%s, %s/%s", *text, kind, name)
		      : tp_format("%s is in %s/%s", tp_address_text(address).text, kind, name);

	free(*text);
	*text = longer;
}

char *tp_memberships_text(const struct tp_lists *lists, const struct tp_list_choice *choice,
			  bool with_feeds, struct tp_address address)
{
	tp_country country = (tp_country)tp_list_value(lists->countries, address);
	char *text = NULL;

	for (size_t i = 0; with_feeds && i < lists->config->feed_count; i++)
		if ((!choice || choice->feeds >> i & 1) && tp_list_value(lists->feeds[i], address))
			add_name(&text, address, "feed", lists->feeds[i]->name);
	if (country != TP_NO_COUNTRY && (!choice || tp_list_choice_has_country(choice, country)))
		add_name(&text, address, "country", tp_country_text(country).text);
	return text;
}

static int64_t end_of(const struct tp_block *block)
{
	return block->until != 0 ? block->until : INT64_MAX;
}

const struct tp_block *tp_longest_block(const struct tp_blocks *blocks, struct tp_address address)
{
	const struct tp_block *longest = NULL;

	for (size_t i = 0; i < blocks->count; i++)
		if (tp_prefix_contains(blocks->items[i].prefix, address) &&
		    (!longest || end_of(&blocks->items[i]) > end_of(longest)))
			longest = &blocks->items[i];
	return longest;
}
