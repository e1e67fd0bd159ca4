/* Feeds of addresses. */
#include "config/feed_kind.h"

static enum tp_line_kind add_line(union tp_feed_set *set, const char *line)
{
	struct tp_list_entry entry;
	enum tp_line_kind kind = tp_list_line_parse(line, &entry);

	if (kind == TP_LINE_ENTRY)
		tp_address_list_add(&set->unfinished_addresses, entry.family, entry.range);
	return kind;
}

static bool add_entry(union tp_feed_set *set, const char *text)
{
	struct tp_list_entry entry;

	if (!tp_list_entry_parse(text, &entry))
		return false;
	tp_address_list_add(&set->unfinished_addresses, entry.family, entry.range);
	return true;
}

static void finish(union tp_feed_set *set)
{
	struct tp_address_list list = tp_address_list_finish(&set->unfinished_addresses);

	set->addresses = list;
}

static size_t count(const union tp_feed_set *set)
{
	return tp_address_list_count(&set->addresses);
}

static void clear(union tp_feed_set *set)
{
	tp_address_list_clear(&set->addresses);
	*set = (union tp_feed_set){0};
}

static void apply(union tp_feed_set *set, const union tp_feed_set *edit, bool adds)
{
	if (adds)
		tp_address_list_unite(&set->addresses, &edit->addresses);
	else
		tp_address_list_subtract(&set->addresses, &edit->addresses);
}

static size_t count_effective(const union tp_feed_set *set, const union tp_feed_set *edit,
			      bool adds)
{
	size_t effective = 0;

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++)
		for (size_t i = 0; i < edit->addresses.counts[family]; i++) {
			struct tp_range range = tp_address_list_at(&edit->addresses, family, i);

			effective +=
				adds ? !tp_address_list_covers(&set->addresses, family, range)
				     : tp_address_list_overlaps(&set->addresses, family, range);
		}
	return effective;
}

static void list(const union tp_feed_set *set, json_t *texts, size_t limit)
{
	const struct tp_address_list *ranges = &set->addresses;

	for (enum tp_family family = TP_IPV4; family < TP_FAMILIES; family++)
		for (size_t i = 0; i < ranges->counts[family] && json_array_size(texts) < limit;
		     i++) {
			struct tp_list_entry entry = {tp_address_list_at(ranges, family, i),
						      family};

			json_array_append_new(texts, json_string(tp_list_entry_text(entry).text));
		}
}

static struct tp_feed_array array(const union tp_feed_set *set, size_t family)
{
	const struct tp_address_list *ranges = &set->addresses;

	return (struct tp_feed_array){family == TP_IPV4 ? (void *)ranges->ipv4
							: (void *)ranges->ipv6,
				      ranges->counts[family]};
}

static bool restore(union tp_feed_set *set, const struct tp_feed_array *arrays)
{
	set->addresses = (struct tp_address_list){arrays[TP_IPV4].items,
						  arrays[TP_IPV6].items,
						  {arrays[TP_IPV4].count, arrays[TP_IPV6].count}};
	return tp_address_list_is_ordered(&set->addresses);
}

const struct tp_feed_kind tp_address_feed = {
	.name = "addresses",
	.entry_forms = "an address, a prefix or a range",
	.suffix = ".list",
	.arrays = {{"ipv4", sizeof(struct tp_ipv4_range)}, {"ipv6", sizeof(struct tp_range)}},
	.array_count = TP_FAMILIES,
	.merges_entries = true,
	.add_line = add_line,
	.add_entry = add_entry,
	.finish = finish,
	.count = count,
	.clear = clear,
	.apply = apply,
	.count_effective = count_effective,
	.list = list,
	.array = array,
	.restore = restore,
};
