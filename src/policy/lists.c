#include "policy/lists.h"

#include "base/heap.h"
#include "base/hints.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct tp_list *tp_list_create(enum tp_list_kind kind, const char *name,
			       struct tp_address_list addresses)
{
	struct tp_list *list = tp_allocate_lines(sizeof(*list));

	list->addresses = addresses;
	list->kind = kind;
	list->name = tp_format("%s", name);
	list->references = 1;
	list->origin.copy = -1;
	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		tp_list_index_build(&list->indexes[family], &addresses, family);
	return list;
}

static enum tp_list_kind kind_of(const struct tp_feed_config *feed)
{
	return feed->type == TP_FEED_DOMAINS ? TP_LIST_DOMAINS : TP_LIST_FEED;
}

struct tp_list *tp_list_of_feed(const struct tp_feed_config *feed, const union tp_feed_set *set)
{
	if (feed->type == TP_FEED_ADDRESSES)
		return tp_list_create(TP_LIST_FEED, feed->name, set->addresses);

	struct tp_list *list =
		tp_list_create(TP_LIST_DOMAINS, feed->name, (struct tp_address_list){0});

	list->domains = set->domains;
	return list;
}

struct tp_list *tp_list_retain(struct tp_list *list)
{
	if (list)
		list->references++;
	return list;
}

void tp_list_release(struct tp_list *list)
{
	if (!list || --list->references > 0)
		return;
	for (enum tp_family family = 0; family < TP_FAMILIES; family++) {
		tp_list_index_clear(&list->indexes[family]);
		free(list->countries[family]);
	}
	tp_address_list_clear(&list->addresses);
	tp_domain_list_clear(&list->domains);
	if (list->origin.copy >= 0)
		close(list->origin.copy);
	free(list->origin.edition);
	free(list->name);
	free(list);
}

static unsigned value_of(const struct tp_list *list, struct tp_address address)
{
	size_t range =
		list ? tp_list_index_find(&list->indexes[address.family], &list->addresses, address)
		     : TP_NOT_LISTED;

	if (range == TP_NOT_LISTED)
		return 0;
	return list->kind == TP_LIST_COUNTRIES ? list->countries[address.family][range] : 1;
}

static TP_RARE unsigned country_of_embedded(const struct tp_list *list, tp_u128 address,
					    unsigned prefix_length)
{
	unsigned bits_after = tp_family_bits(TP_IPV6) - prefix_length - tp_family_bits(TP_IPV4);

	return value_of(list, (struct tp_address){(uint32_t)(address >> bits_after), TP_IPV4});
}

TP_INLINE_CALLEES unsigned tp_list_value(const struct tp_list *list, struct tp_address address)
{
	unsigned value = value_of(list, address);

	return value < TP_IPV4_FOLLOWS
		       ? value
		       : country_of_embedded(list, address.value, value - TP_IPV4_FOLLOWS);
}

void tp_list_prefetch(const struct tp_list *list, struct tp_address address)
{
	if (list)
		tp_list_index_prefetch(&list->indexes[address.family], address.value);
}

void tp_lists_prefetch(const struct tp_lists *lists, struct tp_address address)
{
	tp_list_prefetch(tp_observe(lists->countries), address);
	for (size_t i = 0; i < lists->config->feed_count; i++)
		tp_list_prefetch(tp_observe(lists->feeds[i]), address);
}

/* NULL if the configuration has no such list. */
static struct tp_list *const *place_of(const struct tp_lists *lists, enum tp_list_kind kind,
				       const char *name)
{
	const struct tp_config *config = lists->config;

	if (kind == TP_LIST_BLOCKS)
		return &lists->blocks;
	if (kind == TP_LIST_COUNTRIES)
		return config->countries_file && strcmp(config->countries_file, name) == 0
			       ? &lists->countries
			       : NULL;
	for (size_t i = 0; i < config->feed_count; i++)
		if (kind_of(&config->feeds[i]) == kind && strcmp(config->feeds[i].name, name) == 0)
			return &lists->feeds[i];
	return NULL;
}

struct tp_list *tp_lists_get(const struct tp_lists *lists, enum tp_list_kind kind, const char *name)
{
	struct tp_list *const *place = place_of(lists, kind, name);

	return place ? *place : NULL;
}

struct tp_list *tp_lists_put(struct tp_lists *lists, struct tp_list *list)
{
	struct tp_list **place = (struct tp_list **)place_of(lists, list->kind, list->name);

	if (!place)
		return NULL;

	struct tp_list *displaced = *place;
	bool is_empty = tp_address_list_count(&list->addresses) == 0 && list->domains.count == 0;

	tp_publish(*place, is_empty ? NULL : tp_list_retain(list));
	return displaced;
}

void tp_lists_init(struct tp_lists *lists, const struct tp_config *config,
		   const struct tp_lists *previous)
{
	*lists = (struct tp_lists){.config = config};
	if (!previous)
		return;
	lists->blocks = tp_list_retain(previous->blocks);
	if (config->countries_file)
		lists->countries = tp_list_retain(
			tp_lists_get(previous, TP_LIST_COUNTRIES, config->countries_file));
	for (size_t i = 0; i < config->feed_count; i++)
		lists->feeds[i] = tp_list_retain(
			tp_lists_get(previous, kind_of(&config->feeds[i]), config->feeds[i].name));
}

void tp_lists_clear(struct tp_lists *lists)
{
	tp_list_release(lists->blocks);
	tp_list_release(lists->countries);
	for (size_t i = 0; i < lists->config->feed_count; i++)
		tp_list_release(lists->feeds[i]);
}

static bool is_in_feeds(const struct tp_lists *lists, const struct tp_list_choice *choice,
			struct tp_address address, struct tp_memberships *known)
{
	while ((choice->feeds & known->feeds) == 0 && (choice->feeds & ~known->asked_feeds) != 0) {
		unsigned feed = (unsigned)__builtin_ctzll(choice->feeds & ~known->asked_feeds);

		known->asked_feeds |= UINT64_C(1) << feed;
		known->feeds |= (uint64_t)tp_list_value(tp_observe(lists->feeds[feed]), address)
				<< feed;
	}
	return (choice->feeds & known->feeds) != 0;
}

static bool is_in_countries(const struct tp_lists *lists, const struct tp_list_choice *choice,
			    struct tp_address address, struct tp_memberships *known)
{
	if (!known->has_asked_country)
		known->country = (tp_country)tp_list_value(tp_observe(lists->countries), address);
	known->has_asked_country = true;
	return tp_list_choice_has_country(choice, known->country);
}

static bool is_in(const struct tp_lists *lists, const struct tp_list_choice *choice,
		  struct tp_address address, struct tp_memberships *known)
{
	return is_in_feeds(lists, choice, address, known) ||
	       (choice->has_countries && is_in_countries(lists, choice, address, known));
}

bool tp_lists_match(const struct tp_lists *lists, const struct tp_list_match *match,
		    struct tp_address address, struct tp_memberships *known)
{
	bool is_wanted =
		tp_list_choice_is_empty(&match->wanted) ||
		tp_range_set_contains(&match->written->of[address.family], address.value) ||
		is_in(lists, &match->wanted, address, known);

	return is_wanted && !is_in(lists, &match->unwanted, address, known);
}
