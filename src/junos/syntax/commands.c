#include "junos/syntax/commands.h"

#include "junos/syntax/groups.h"

/* Each gets the words after its own, and returns why it has changed nothing, or NULL. */
typedef const char *command(struct tp_srx_editor *editor, struct tp_srx_node *level,
			    struct tp_srx_words words);

static const char not_there[] = "what it names is not in this file";

static struct tp_srx_words part(struct tp_srx_words words, size_t first, size_t end)
{
	return (struct tp_srx_words){words.each + first, end - first, words.line};
}

struct tp_srx_editor tp_srx_editor_start(struct tp_srx_file *file)
{
	return (struct tp_srx_editor){file, g_ptr_array_new(),
				      g_array_new(false, false, sizeof(guint))};
}

void tp_srx_editor_clear(struct tp_srx_editor *editor)
{
	g_clear_pointer(&editor->level, g_ptr_array_unref);
	g_clear_pointer(&editor->earlier_depths, g_array_unref);
}

struct tp_srx_node *tp_srx_level(struct tp_srx_editor *editor, unsigned line)
{
	struct tp_srx_node *node = editor->file->root;

	for (guint i = 0; i < editor->level->len; i++)
		node = tp_srx_grow(editor->file, node, editor->level->pdata[i], line);
	return node;
}

static void stand_at(struct tp_srx_editor *editor, const struct tp_srx_node *node)
{
	g_ptr_array_set_size(editor->level, 0);
	for (; node->parent; node = node->parent)
		g_ptr_array_insert(editor->level, 0, (char *)node->word);

	GArray *depths = editor->earlier_depths;

	while (depths->len > 0 &&
	       g_array_index(depths, guint, depths->len - 1) >= editor->level->len)
		g_array_set_size(depths, depths->len - 1);
}

void tp_srx_go_to(struct tp_srx_editor *editor, struct tp_srx_words level)
{
	stand_at(editor, tp_srx_add(editor->file, editor->file->root, level, NULL));
}

static const char *edit(struct tp_srx_editor *editor, struct tp_srx_node *level,
			struct tp_srx_words words)
{
	guint depth = tp_srx_depth(level);

	stand_at(editor, tp_srx_add(editor->file, level, words, NULL));
	g_array_append_val(editor->earlier_depths, depth);
	return NULL;
}

static const char *top(struct tp_srx_editor *editor, struct tp_srx_node *level,
		       struct tp_srx_words words)
{
	(void)level, (void)words;
	stand_at(editor, editor->file->root);
	return NULL;
}

static const char *up(struct tp_srx_editor *editor, struct tp_srx_node *level,
		      struct tp_srx_words words)
{
	guint64 count = 1;

	if (words.count > 0 &&
	    !g_ascii_string_to_unsigned(words.each[0], 10, 1, TP_SRX_MAX_DEPTH, &count, NULL))
		tp_srx_remark(editor->file, TP_SRX_ERROR, words.line,
			      "\"up\" takes a number of levels");
	while (count-- > 0)
		level = tp_srx_up(level);
	stand_at(editor, level);
	return NULL;
}

static const char *leave(struct tp_srx_editor *editor, struct tp_srx_node *level,
			 struct tp_srx_words words)
{
	const GArray *depths = editor->earlier_depths;
	guint depth = words.count == 0 && depths->len > 0
			      ? g_array_index(depths, guint, depths->len - 1)
			      : 0;

	while (tp_srx_depth(level) > depth)
		level = level->parent;
	stand_at(editor, level);
	return NULL;
}

static const char *delete_one(struct tp_srx_file *file, struct tp_srx_node *node, bool is_level)
{
	static const char reason[] = "a later line deletes it";

	if (!node)
		return not_there;
	while (is_level && node->first)
		tp_srx_cut(file, node->first, reason);
	if (!is_level)
		tp_srx_remove(file, node, reason);
	return NULL;
}

static const char *delete (struct tp_srx_editor *editor, struct tp_srx_node *level,
			   struct tp_srx_words words)
{
	struct tp_srx_file *file = editor->file;
	size_t list = 0;

	while (list < words.count && words.each[list] != tp_srx_list_start)
		list++;

	struct tp_srx_node *node = tp_srx_locate(file, level, part(words, 0, list));
	bool has_deleted = false;

	if (list == words.count)
		return delete_one(file, node, node == level);
	for (size_t i = list + 1; node && i + 1 < words.count; i++)
		has_deleted |=
			!delete_one(file, tp_srx_locate(file, node, part(words, i, i + 1)), false);
	return has_deleted ? NULL : not_there;
}

static const char *set_activity(struct tp_srx_node *node, bool is_inactive)
{
	if (!node || !node->parent)
		return not_there;
	node->is_inactive = is_inactive;
	return NULL;
}

static const char *deactivate(struct tp_srx_editor *editor, struct tp_srx_node *level,
			      struct tp_srx_words words)
{
	return set_activity(tp_srx_locate(editor->file, level, words), true);
}

static const char *activate(struct tp_srx_editor *editor, struct tp_srx_node *level,
			    struct tp_srx_words words)
{
	return set_activity(tp_srx_locate(editor->file, level, words), false);
}

/* For "PATH NAME WORD ... OTHER": the node of NAME. `*joint` gets the WORD. */
static struct tp_srx_node *first_of_two(struct tp_srx_editor *editor, struct tp_srx_node *level,
					struct tp_srx_words words, const char *joints,
					const char **joint)
{
	for (size_t i = words.count; i-- > 2;) {
		if (!tp_srx_among(words.each[i - 1], joints))
			continue;

		struct tp_srx_node *node =
			tp_srx_locate(editor->file, level, part(words, 0, i - 1));

		*joint = words.each[i - 1];
		return node && node->parent ? node : NULL;
	}
	tp_srx_remark(editor->file, TP_SRX_ERROR, words.line, "the command lacks one of: %s",
		      joints);
	return NULL;
}

static const char *insert(struct tp_srx_editor *editor, struct tp_srx_node *level,
			  struct tp_srx_words words)
{
	const char *joint;
	struct tp_srx_node *node = first_of_two(editor, level, words, "before after", &joint);
	struct tp_srx_node *other =
		node ? tp_srx_child(editor->file, node->parent, words.each[words.count - 1]) : NULL;

	if (!other)
		return not_there;
	tp_srx_move(node, strcmp(joint, "before") == 0 ? other : other->next);
	return NULL;
}

static const char *rename_or_copy(struct tp_srx_editor *editor, struct tp_srx_node *level,
				  struct tp_srx_words words, bool copies)
{
	struct tp_srx_file *file = editor->file;
	const char *joint;
	struct tp_srx_node *node = first_of_two(editor, level, words, "to", &joint);

	if (!node)
		return not_there;

	const char *name = words.each[words.count - 1];

	if (tp_srx_child(file, node->parent, name))
		tp_srx_remark(file, TP_SRX_ERROR, words.line, "\"%s\" is there already", name);
	else if (copies)
		tp_srx_copy(file, node, tp_srx_grow(file, node->parent, name, words.line));
	else
		tp_srx_rename(file, node, name);
	return NULL;
}

static const char *rename_node(struct tp_srx_editor *editor, struct tp_srx_node *level,
			       struct tp_srx_words words)
{
	return rename_or_copy(editor, level, words, false);
}

static const char *copy(struct tp_srx_editor *editor, struct tp_srx_node *level,
			struct tp_srx_words words)
{
	return rename_or_copy(editor, level, words, true);
}

static const struct {
	const char *names;
	command *run;
} commands[] = {
	{"edit", edit},         {"top", top},           {"up", up},
	{"exit quit", leave},   {"delete del", delete}, {"deactivate", deactivate},
	{"activate", activate}, {"insert", insert},     {"rename", rename_node},
	{"copy", copy},
};

static const char idle_commands[] =
	"configure conf cli commit annotate protect unprotect show run save status";
/* They change the configuration by more than the file shows. */
static const char opaque_commands[] = "rollback replace wildcard";

static command *command_named(const char *word)
{
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (tp_srx_among(word, commands[i].names))
			return commands[i].run;
	return NULL;
}

bool tp_srx_is_command(const char *word)
{
	return tp_srx_among(word, "set load") || command_named(word) ||
	       tp_srx_among(word, idle_commands) || tp_srx_among(word, opaque_commands);
}

static struct tp_srx_verdict outcome_of(struct tp_srx_editor *editor, struct tp_srx_node *level,
					struct tp_srx_words words)
{
	const char *verb = words.each[0];
	command *run = command_named(verb);
	bool is_pasting = strcmp(verb, "load") == 0 &&
			  tp_srx_among(words.each[words.count - 1], "terminal relative");

	if (!run && (is_pasting || tp_srx_among(verb, idle_commands)))
		return (struct tp_srx_verdict){TP_SRX_IGNORED, "it changes no statement"};
	if (!run)
		return (struct tp_srx_verdict){TP_SRX_UNSAFE,
					       "this command is not followed; import the output of "
					       "\"show configuration\""};

	const char *reason = run(editor, level, part(words, 1, words.count));

	return (struct tp_srx_verdict){reason ? TP_SRX_IGNORED : TP_SRX_TRANSLATED, reason};
}

void tp_srx_run(struct tp_srx_editor *editor, struct tp_srx_words words)
{
	struct tp_srx_file *file = editor->file;
	struct tp_srx_node *level = tp_srx_level(editor, words.line);

	/* Before another command, "top" holds for that one alone. */
	if (words.count > 1 && strcmp(words.each[0], "top") == 0) {
		words = part(words, 1, words.count);
		level = file->root;
	}
	if (strcmp(words.each[0], "set") != 0) {
		struct tp_srx_statement *statement =
			tp_srx_state(file, words.line, NULL, words.each, words.count);

		statement->verdict = outcome_of(editor, level, words);
	} else if (words.count == 1) {
		tp_srx_remark(file, TP_SRX_ERROR, words.line, "\"set\" needs a statement");
	} else {
		words = part(words, 1, words.count);
		tp_srx_add(file, level, words,
			   tp_srx_state(file, words.line, level, words.each, words.count));
	}
}
