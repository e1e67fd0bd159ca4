/* A line that asks for more than a filter can do, such as a rule of Adblock's with conditions, is
 * skipped. It is never widened into an entry for its whole domain. */
#include "config/domains/line.h"

#include "base/heap.h"

#include <string.h>

#define BLANKS " \t\f\v"
#define NO_BREAK_SPACE "\xc2\xa0"

static struct tp_bytes bytes_at(const char *text, size_t size)
{
	return (struct tp_bytes){(const uint8_t *)text, size};
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_one_of(struct tp_bytes word, const char *const *choices, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strlen(choices[i]) == word.size &&
		    memcmp(word.data, choices[i], word.size) == 0)
			return true;
	return false;
}

static size_t blank_size(const char *text)
{
	return starts_with(text, NO_BREAK_SPACE) ? strlen(NO_BREAK_SPACE) : strspn(text, BLANKS);
}

/* Empty at the end of the line, or at its comment. */
static struct tp_bytes next_word(const char **rest)
{
	for (size_t size; (size = blank_size(*rest)) > 0;)
		*rest += size;

	const char *start = *rest;

	if (strchr("#;!", *start) || starts_with(start, "//"))
		return bytes_at(start, 0);
	while (**rest != '\0' && (**rest > ' ' || blank_size(*rest) == 0))
		++*rest;
	return bytes_at(start, (size_t)(*rest - start));
}

static size_t size_before(struct tp_bytes word, const char *marks)
{
	size_t size = strcspn((const char *)word.data, marks);

	return size < word.size ? size : word.size;
}

static enum tp_line_kind add(struct tp_bytes text, struct tp_domain_list *list)
{
	struct tp_url entry;

	if (tp_domain_entry_parse(text, &entry) != NULL)
		return TP_LINE_BAD;
	tp_domain_list_add(list, entry.text);
	return TP_LINE_ENTRY;
}

/* Hosts files */

static bool is_address(struct tp_bytes word)
{
	struct tp_address address;

	return tp_address_parse_part((const char *)word.data, size_before(word, "%"), &address);
}

/* Every hosts file starts with these, and means none of them to be blocked. */
static bool is_local_name(struct tp_bytes word)
{
	static const char *const names[] = {"localhost", "localhost.localdomain", "local",
					    "broadcasthost", "0.0.0.0"};

	return is_one_of(word, names, TP_COUNT(names)) ||
	       (starts_with((const char *)word.data, "ip6-") &&
		size_before(word, ".") == word.size);
}

static enum tp_line_kind read_hosts(const char *rest, struct tp_domain_list *list)
{
	enum tp_line_kind kind = TP_LINE_BLANK;

	for (struct tp_bytes word; (word = next_word(&rest)).size > 0;) {
		struct tp_bytes name = tp_bytes_first(word, size_before(word, "#"));

		if (!is_local_name(name)) {
			enum tp_line_kind result = add(name, list);

			kind = kind == TP_LINE_ENTRY ? kind : result;
		}
		if (name.size < word.size)
			break;
	}
	return kind;
}

/* Adblock's rules */

/* Such as example.com##.banner, which hides a part of a page. */
static bool is_cosmetic(struct tp_bytes word)
{
	struct tp_bytes after = tp_bytes_after(word, size_before(word, "#") + 1);

	return after.size > 0 && strchr("#@?$%", after.data[0]) != NULL;
}

static enum tp_line_kind read_anchored(struct tp_bytes rule, struct tp_domain_list *list)
{
	static const char *const endings[] = {"",           "^",         "^|",    "^$important",
					      "^$document", "$document", "^$all", "$all"};
	size_t size = size_before(rule, "^$|");

	if (!is_one_of(tp_bytes_after(rule, size), endings, TP_COUNT(endings)) ||
	    (size == rule.size && size > 0 && rule.data[size - 1] == '.'))
		return TP_LINE_BAD;
	return add(tp_bytes_first(rule, size), list);
}

/* Tables */

/* A semicolon in a path is part of it. So is a comma, unless commas have shown the list's start to
 * be a table. */
static struct tp_bytes first_column(struct tp_bytes word, struct tp_domain_draft *draft)
{
	if (word.data[0] == '"') {
		word = tp_bytes_after(word, 1);
		return tp_bytes_first(word, size_before(word, "\""));
	}

	size_t size = size_before(word, ",;|#");
	size_t host_end = (size_t)(tp_url_split(word).path.data - word.data);

	if (size >= host_end)
		return draft->is_table ? tp_bytes_first(word, size_before(word, ",")) : word;
	draft->is_table |= draft->list.count == 0 && word.data[size] == ',';
	return tp_bytes_first(word, size);
}

/* Lists of the most visited domains have lines such as 1,example.com. */
static const char *after_ranks(const char *line)
{
	for (;;) {
		size_t size = strspn(line, "0123456789\"");

		if (size == 0 || line[size] == '\0' || !strchr(",;\t", line[size]))
			return line;
		line += size + 1;
	}
}

enum tp_line_kind tp_domain_line_read(const char *line, struct tp_domain_draft *draft)
{
	struct tp_domain_list *list = &draft->list;
	const char *rest = after_ranks(line);
	struct tp_bytes first = next_word(&rest);
	const char *start = (const char *)first.data, *after_first = rest;

	if (first.size == 0 || starts_with(start, "[Adblock"))
		return TP_LINE_BLANK;
	if (starts_with(start, "||"))
		return read_anchored(tp_bytes_after(first, 2), list);
	if (next_word(&rest).size > 0 && is_address(first))
		return read_hosts(after_first, list);
	return is_cosmetic(first) ? TP_LINE_BAD : add(first_column(first, draft), list);
}
