#include "junos/syntax/tree.h"

enum {
	MAX_WORK = 30000000,
	NODE_WORK = MAX_WORK / TP_SRX_MAX_NODES,
	LONGEST_TEXT = 240,
	TEXT_BLOCK = 65536,
};

/* What follows one of these is not shown, nor what follows a key whose last part is one. A trap
 * group's name is its community. */
static const char secret_keys[] =
	"ascii-text hexadecimal password secret key value passphrase token pin cak community "
	"community-name security-name trap-group";

static guint hash_node(gconstpointer key)
{
	const struct tp_srx_node *node = key;

	return g_direct_hash(node->parent) * 31 + g_str_hash(node->word);
}

static gboolean are_same_node(gconstpointer left, gconstpointer right)
{
	const struct tp_srx_node *a = left, *b = right;

	return a->parent == b->parent && strcmp(a->word, b->word) == 0;
}

static void free_node(gpointer node)
{
	g_slist_free(((struct tp_srx_node *)node)->statements);
	g_free(node);
}

struct tp_srx_file *tp_srx_file_create(void)
{
	struct tp_srx_file *file = g_new0(struct tp_srx_file, 1);

	file->nodes = g_ptr_array_new_with_free_func(free_node);
	file->statements = g_ptr_array_new_with_free_func(g_free);
	file->index = g_hash_table_new(hash_node, are_same_node);
	file->texts = g_string_chunk_new(TEXT_BLOCK);
	for (enum tp_srx_topic topic = 0; topic < TP_SRX_TOPICS; topic++)
		file->remarks[topic] = g_array_new(false, false, sizeof(struct tp_srx_remark));
	file->root = g_new0(struct tp_srx_node, 1);
	file->root->word = "";
	g_ptr_array_add(file->nodes, file->root);
	return file;
}

void tp_srx_file_free(struct tp_srx_file *file)
{
	for (enum tp_srx_topic topic = 0; topic < TP_SRX_TOPICS; topic++)
		g_array_unref(file->remarks[topic]);
	g_hash_table_unref(file->index);
	g_ptr_array_unref(file->nodes);
	g_ptr_array_unref(file->statements);
	g_string_chunk_free(file->texts);
	g_free(file);
}

/* Words of the file go into it, so it is cut to a length that a report can repeat. */
static G_GNUC_PRINTF(2, 0) const
	char *keep(struct tp_srx_file *file, const char *format, va_list arguments)
{
	char text[4 * LONGEST_TEXT];
	const char *end;

	g_vsnprintf(text, sizeof(text), format, arguments);
	g_utf8_validate(text, -1, &end);
	text[end - text] = '\0';
	return g_string_chunk_insert_const(file->texts, text);
}

const char *tp_srx_text(struct tp_srx_file *file, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *text = keep(file, format, arguments);
	va_end(arguments);
	return text;
}

void tp_srx_remark(struct tp_srx_file *file, enum tp_srx_topic topic, unsigned line,
		   const char *format, ...)
{
	va_list arguments;

	if (topic == TP_SRX_ERROR && file->is_spent)
		return;
	va_start(arguments, format);
	struct tp_srx_remark remark = {line, keep(file, format, arguments)};
	va_end(arguments);
	g_array_append_val(file->remarks[topic], remark);
	file->is_spent |= file->remarks[TP_SRX_ERROR]->len == TP_SRX_MAX_ERRORS;
}

bool tp_srx_spend(struct tp_srx_file *file, size_t work, unsigned line)
{
	file->work += work;
	if (file->work > MAX_WORK) {
		tp_srx_remark(file, TP_SRX_ERROR, line,
			      "with its groups, lists and ranges written out, the configuration "
			      "has more than about %d words",
			      TP_SRX_MAX_NODES);
		file->is_spent = true;
	}
	return !file->is_spent;
}

bool tp_srx_among(const char *word, const char *words)
{
	while (*words != '\0') {
		const char *rest = word;

		for (; *words == *rest && *words != ' ' && *words != '\0'; words++)
			rest++;
		if (*rest == '\0' && (*words == ' ' || *words == '\0'))
			return true;
		while (*words != '\0' && *words++ != ' ')
			continue;
	}
	return false;
}

static bool is_secret(const char *word, const char *before)
{
	const char *dash = strrchr(before, '-');

	return tp_srx_among(before, secret_keys) || (dash && tp_srx_among(dash + 1, secret_keys)) ||
	       (word[0] == '$' && g_ascii_isdigit(word[1])) || strstr(word, "-----BEGIN") ||
	       (strchr(word, ':') && strpbrk(word, "@?"));
}

static void add_shown(GString *text, const char *word, const char *before)
{
	if (text->len < LONGEST_TEXT)
		g_string_append_printf(text, "%s%.*s", text->len > 0 ? " " : "", LONGEST_TEXT,
				       is_secret(word, before) ? "<secret>" : word);
}

struct tp_srx_statement *tp_srx_state(struct tp_srx_file *file, unsigned line,
				      const struct tp_srx_node *level, const char *const *words,
				      size_t count)
{
	struct tp_srx_statement *statement = g_new0(struct tp_srx_statement, 1);
	const char *path[TP_SRX_MAX_DEPTH + 1], *before = "";
	g_autoptr(GString) text = g_string_new("");
	size_t depth = 0;

	for (; level && level->parent && depth < G_N_ELEMENTS(path); level = level->parent)
		path[depth++] = level->word;
	for (; depth > 0; before = path[depth])
		add_shown(text, path[--depth], before);
	for (size_t i = 0; i < count; before = words[i++])
		add_shown(text, words[i], before);
	statement->line = line;
	statement->text = tp_srx_text(file, "%s", text->str);
	g_ptr_array_add(file->statements, statement);
	tp_srx_spend(file, NODE_WORK, line);
	return statement;
}

void tp_srx_judge(struct tp_srx_statement *statement, struct tp_srx_verdict verdict)
{
	if (verdict.fate > statement->verdict.fate)
		statement->verdict = verdict;
}

struct tp_srx_node *tp_srx_child(const struct tp_srx_file *file, const struct tp_srx_node *parent,
				 const char *word)
{
	struct tp_srx_node wanted = {.word = word, .parent = (struct tp_srx_node *)parent};

	return parent ? g_hash_table_lookup(file->index, &wanted) : NULL;
}

static void unlink_node(struct tp_srx_node *node)
{
	*(node->previous ? &node->previous->next : &node->parent->first) = node->next;
	*(node->next ? &node->next->previous : &node->parent->last) = node->previous;
}

static void link_node(struct tp_srx_node *node, struct tp_srx_node *before)
{
	node->next = before;
	node->previous = before ? before->previous : node->parent->last;
	*(node->previous ? &node->previous->next : &node->parent->first) = node;
	*(before ? &before->previous : &node->parent->last) = node;
}

unsigned tp_srx_depth(const struct tp_srx_node *node)
{
	unsigned depth = 0;

	for (; node->parent; node = node->parent)
		depth++;
	return depth;
}

struct tp_srx_node *tp_srx_grow(struct tp_srx_file *file, struct tp_srx_node *parent,
				const char *word, unsigned line)
{
	struct tp_srx_node *node = tp_srx_child(file, parent, word);

	if (node)
		return node;
	if (tp_srx_depth(parent) >= TP_SRX_MAX_DEPTH) {
		tp_srx_remark(file, TP_SRX_ERROR, line, "a statement has more than %d words",
			      TP_SRX_MAX_DEPTH);
		file->is_spent = true;
		return parent;
	}
	node = g_new(struct tp_srx_node, 1);
	*node = (struct tp_srx_node){g_string_chunk_insert_const(file->texts, word), parent,
				     .line = line};
	link_node(node, NULL);
	g_ptr_array_add(file->nodes, node);
	g_hash_table_add(file->index, node);
	tp_srx_spend(file, NODE_WORK, line);
	return node;
}

void tp_srx_end_at(struct tp_srx_file *file, struct tp_srx_node *node,
		   struct tp_srx_statement *statement)
{
	node->statements = g_slist_prepend(node->statements, statement);
	tp_srx_spend(file, 1, statement->line);
}

void tp_srx_move(struct tp_srx_node *node, struct tp_srx_node *before)
{
	if (node == before)
		return;
	unlink_node(node);
	link_node(node, before);
}

void tp_srx_rename(struct tp_srx_file *file, struct tp_srx_node *node, const char *word)
{
	g_hash_table_remove(file->index, node);
	node->word = g_string_chunk_insert_const(file->texts, word);
	g_hash_table_add(file->index, node);
}

struct tp_srx_node *tp_srx_walk(const struct tp_srx_node *top, const struct tp_srx_node *node)
{
	if (node->first)
		return node->first;
	while (node != top && !node->next)
		node = node->parent;
	return node == top ? NULL : node->next;
}

void tp_srx_cut(struct tp_srx_file *file, struct tp_srx_node *node, const char *reason)
{
	g_hash_table_remove(file->index, node);
	unlink_node(node);
	for (const struct tp_srx_node *each = node; each; each = tp_srx_walk(node, each))
		for (GSList *link = each->statements; link; link = link->next)
			tp_srx_judge(link->data, (struct tp_srx_verdict){TP_SRX_IGNORED, reason});
}

bool tp_srx_stands_alone(const struct tp_srx_node *node)
{
	const struct tp_srx_node *key = node->parent;

	if (!key || !key->parent)
		return false;
	if (tp_srx_is(key, "then"))
		return tp_srx_among(node->word, "permit deny reject discard");
	if (tp_srx_is(key, "address"))
		return tp_srx_among(key->parent->word, "inet inet6");
	if (tp_srx_is(key, "interfaces"))
		return tp_srx_is(key->parent->parent, "security-zone");
	if (tp_srx_is(key, "source-nat"))
		return tp_srx_is(node, "interface");
	if (tp_srx_among(key->word, "tcp udp icmp"))
		return tp_srx_is(key->parent->parent, "ids-option");
	return tp_srx_among(key->word, "security-zone ids-option prefix-list qualified-next-hop");
}

void tp_srx_remove(struct tp_srx_file *file, struct tp_srx_node *node, const char *reason)
{
	do {
		struct tp_srx_node *parent = node->parent;

		tp_srx_cut(file, node, reason);
		node = parent;
		node->is_emptied = true;
	} while (node->parent && !node->first && !node->statements && !tp_srx_stands_alone(node));
}
