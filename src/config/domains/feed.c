/* Feeds of domains and URLs. An edit concerns just the entries that it names, and not those that
 * cover them or that they cover. */
#include "config/domains/line.h"
#include "config/feed_kind.h"

#include <string.h>

static enum tp_line_kind add_line(union tp_feed_set *set, const char *line)
{
	return tp_domain_line_read(line, &set->unfinished_domains);
}

static bool add_entry(union tp_feed_set *set, const char *text)
{
	struct tp_url entry;

	if (tp_domain_entry_parse((struct tp_bytes){(const uint8_t *)text, strlen(text)}, &entry))
		return false;
	tp_domain_list_add(&set->domains, entry.text);
	return true;
}

static void finish(union tp_feed_set *set)
{
	tp_domain_list_finish(&set->domains);
}

static size_t count(const union tp_feed_set *set)
{
	return set->domains.count;
}

static void clear(union tp_feed_set *set)
{
	tp_domain_list_clear(&set->domains);
}

static void apply(union tp_feed_set *set, const union tp_feed_set *edit, bool adds)
{
	if (adds)
		tp_domain_list_unite(&set->domains, &edit->domains);
	else
		tp_domain_list_subtract(&set->domains, &edit->domains);
}

static size_t count_effective(const union tp_feed_set *set, const union tp_feed_set *edit,
			      bool adds)
{
	size_t effective = 0;

	for (const char *entry = NULL; (entry = tp_domain_list_next(&edit->domains, entry));)
		effective += tp_domain_list_has(&set->domains, entry) != adds;
	return effective;
}

/* Each as a command would take it back. */
static void list(const union tp_feed_set *set, json_t *texts, size_t limit)
{
	for (const char *entry = NULL; json_array_size(texts) < limit &&
				       (entry = tp_domain_list_next(&set->domains, entry));) {
		const char *start = strchr(entry, '/')     ? "http://"
				    : strpbrk(entry, ".[") ? ""
							   : "*.";

		json_array_append_new(texts, json_sprintf("%s%s", start, entry));
	}
}

static struct tp_feed_array array(const union tp_feed_set *set, size_t index)
{
	(void)index;
	return (struct tp_feed_array){set->domains.text, set->domains.size};
}

static bool restore(union tp_feed_set *set, const struct tp_feed_array *arrays)
{
	return tp_domain_list_restore(&set->domains, arrays[0].items, arrays[0].count);
}

const struct tp_feed_kind tp_domain_feed = {
	.name = "domains",
	.entry_forms = "a domain or a URL",
	.suffix = ".domains",
	.arrays = {{"text", sizeof(char)}},
	.array_count = 1,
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
