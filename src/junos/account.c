#include "junos/account.h"

#include "base/number.h"

struct tp_srx_node *tp_srx_mark(struct tp_srx_node *node)
{
	if (node && node->verdict.fate == TP_SRX_UNSEEN)
		node->verdict.fate = TP_SRX_TRANSLATED;
	return node;
}

static struct tp_srx_node *follow(const struct tp_srx_file *file, const struct tp_srx_node *node,
				  const char *path, bool marks)
{
	struct tp_srx_node *found = (struct tp_srx_node *)node;
	char word[64];

	while (found && *path != '\0') {
		size_t length = strcspn(path, " ");

		g_strlcpy(word, path, MIN(length + 1, sizeof(word)));
		found = tp_srx_child(file, found, word);
		if (marks)
			tp_srx_mark(found);
		path += length + (path[length] == ' ');
	}
	return found;
}

struct tp_srx_node *tp_srx_peek(const struct tp_srx_file *file, const struct tp_srx_node *node,
				const char *path)
{
	return follow(file, node, path, false);
}

struct tp_srx_node *tp_srx_take(const struct tp_srx_file *file, const struct tp_srx_node *node,
				const char *path)
{
	return follow(file, node, path, true);
}

static bool beats(const struct tp_srx_node *node, const struct tp_srx_node *rival)
{
	return node->rank != rival->rank ? node->rank < rival->rank : node->serial > rival->serial;
}

static struct tp_srx_node *choose(const struct tp_srx_node *node, const char *words, bool among)
{
	struct tp_srx_node *best = NULL;

	for (struct tp_srx_node *child = node ? node->first : NULL; child; child = child->next) {
		if (tp_srx_among(child->word, words) != among)
			continue;

		bool wins = !best || beats(child, best);

		tp_srx_ignore(wins ? best : child, "another value overrides it");
		best = wins ? child : best;
	}
	return tp_srx_mark(best);
}

struct tp_srx_node *tp_srx_choice(const struct tp_srx_node *node, const char *words)
{
	return choose(node, words, true);
}

struct tp_srx_node *tp_srx_value_beside(const struct tp_srx_node *node, const char *options)
{
	return choose(node, options, false);
}

struct tp_srx_node *tp_srx_value(const struct tp_srx_file *file, const struct tp_srx_node *node,
				 const char *path)
{
	struct tp_srx_node *key = tp_srx_peek(file, node, path);

	return key && key->first ? tp_srx_value_beside(tp_srx_take(file, node, path), "") : NULL;
}

const char *tp_srx_word(const struct tp_srx_file *file, const struct tp_srx_node *node,
			const char *path)
{
	const struct tp_srx_node *value = tp_srx_value(file, node, path);

	return value ? value->word : NULL;
}

unsigned tp_srx_number(struct tp_srx_file *file, const struct tp_srx_node *node, const char *path,
		       unsigned most, unsigned usual)
{
	const struct tp_srx_node *value = tp_srx_value(file, node, path);
	uint32_t number;

	if (!value)
		return usual;
	if (tp_number_parse(value->word, strlen(value->word), most, &number))
		return number;
	tp_srx_remark(file, TP_SRX_ERROR, value->line, "%s: \"%s\" is not a number up to %u",
		      value->parent->word, value->word, most);
	return usual;
}

static void cover(struct tp_srx_node *node, enum tp_srx_fate fate, const char *reason)
{
	if (!node || (node->is_covered && node->verdict.fate >= MAX(fate, TP_SRX_UNSUPPORTED)))
		return;
	node->is_covered = true;
	node->verdict = (struct tp_srx_verdict){fate, reason};
}

void tp_srx_accept(struct tp_srx_node *node)
{
	cover(node, TP_SRX_TRANSLATED, NULL);
}

void tp_srx_ignore(struct tp_srx_node *node, const char *reason)
{
	cover(node, TP_SRX_IGNORED, reason);
}

void tp_srx_lack(struct tp_srx_node *node, const char *reason)
{
	cover(node, TP_SRX_UNSUPPORTED, reason);
}

void tp_srx_refuse(struct tp_srx_node *node, const char *reason)
{
	cover(node, TP_SRX_UNSAFE, reason);
}

void tp_srx_ignore_each(const struct tp_srx_node *node, const char *words, const char *reason)
{
	for (struct tp_srx_node *child = node ? node->first : NULL; child; child = child->next)
		if (tp_srx_among(child->word, words))
			tp_srx_ignore(child, reason);
}

bool tp_srx_is_unread(const struct tp_srx_node *top, const struct tp_srx_node *node)
{
	if (!node->statements || node->verdict.fate != TP_SRX_UNSEEN)
		return false;
	while (node != top && !node->is_covered)
		node = node->parent;
	return !node->is_covered;
}

struct tp_srx_node *tp_srx_unread(const struct tp_srx_node *node)
{
	for (const struct tp_srx_node *each = node; each; each = tp_srx_walk(node, each))
		if (tp_srx_is_unread(node, each))
			return (struct tp_srx_node *)each;
	return NULL;
}

const char *tp_srx_path_text(struct tp_srx_file *file, const struct tp_srx_node *top,
			     const struct tp_srx_node *node)
{
	const char *text = node->word;

	for (; node != top && node->parent != top; node = node->parent)
		text = tp_srx_text(file, "%s %s", node->parent->word, text);
	return text;
}
