#include "junos/syntax/reader.h"

#include "junos/syntax/commands.h"
#include "junos/syntax/lexer.h"
#include "junos/syntax/terminal.h"

enum {
	LONGEST_VERB = 32
};

struct block {
	struct tp_srx_node *node;
	unsigned line;
	guint statements_before;
};

struct reader {
	struct tp_srx_file *file;
	struct tp_srx_lexer lexer;
	struct tp_srx_editor editor;
	GPtrArray *words;
	GArray *blocks;
	GPtrArray *shown; /* The path that the last "show" was given. */
	bool expects_output; /* Of a command, or a banner. Then a line need be no statement. */
	bool shows_other; /* That command's output is no configuration, whatever it looks like. */
};

static struct tp_srx_words words_of(const GPtrArray *words, unsigned line)
{
	return (struct tp_srx_words){(const char *const *)words->pdata, words->len, line};
}

static bool is_tag(const char *word)
{
	return tp_srx_among(word, "inactive: active: protect: replace: delete:");
}

/* A tag may stand on a line of its own. */
static enum tp_srx_token next_token(struct reader *reader, const char **word)
{
	const GPtrArray *words = reader->words;
	enum tp_srx_token token;

	do
		token = tp_srx_next(&reader->lexer, word);
	while (token == TP_SRX_LINE_END && words->len == 1 && is_tag(words->pdata[0]));
	return token;
}

static enum tp_srx_token gather(struct reader *reader)
{
	enum tp_srx_token token;
	const char *word;

	g_ptr_array_set_size(reader->words, 0);
	while ((token = next_token(reader, &word)) == TP_SRX_WORD &&
	       tp_srx_spend(reader->file, 1, reader->lexer.line))
		g_ptr_array_add(reader->words, (char *)word);
	return token;
}

static void complain(struct reader *reader, unsigned line, const char *cause)
{
	tp_srx_remark(reader->file, TP_SRX_ERROR, line, "%s", cause);
}

/* Its text stays out of the report, since it could be anything. */
static void skip_line(struct reader *reader)
{
	const char *text = "(terminal)";

	tp_srx_state(reader->file, reader->lexer.line, NULL, &text, 1)->verdict =
		(struct tp_srx_verdict){TP_SRX_IGNORED,
					"it is a terminal's prompt, banner or output"};
	reader->lexer.at += strcspn(reader->lexer.at, "\n");
}

/* Braces */

static struct tp_srx_node *level_of(struct reader *reader, unsigned line)
{
	if (reader->blocks->len > 0)
		return g_array_index(reader->blocks, struct block, reader->blocks->len - 1).node;
	return tp_srx_add(reader->file, tp_srx_level(&reader->editor, line),
			  words_of(reader->shown, line), NULL);
}

/* Takes the tags off the front of the words. */
static struct tp_srx_words untagged(struct tp_srx_words words, const char *tag, bool *has_tag)
{
	for (*has_tag = false; words.count > 1 && is_tag(words.each[0]);
	     words.each++, words.count--)
		*has_tag |= strcmp(words.each[0], tag) == 0;
	return words;
}

static struct tp_srx_node *add_tagged(struct reader *reader, unsigned line, bool is_block)
{
	struct tp_srx_file *file = reader->file;
	struct tp_srx_node *level = level_of(reader, line);
	bool is_inactive, replaces, deletes;
	struct tp_srx_words words =
		untagged(words_of(reader->words, line), "inactive:", &is_inactive);

	untagged(words_of(reader->words, line), "replace:", &replaces);
	untagged(words_of(reader->words, line), "delete:", &deletes);

	struct tp_srx_words subject = is_block ? words : tp_srx_subject(words);
	struct tp_srx_node *node = replaces || deletes ? tp_srx_locate(file, level, subject) : NULL;

	if (node && tp_srx_depth(node) > tp_srx_depth(level))
		tp_srx_cut(file, node, "a later line replaces it");
	node = tp_srx_add(file, level, words,
			  is_block ? NULL
				   : tp_srx_state(file, line, level, words.each, words.count));
	if ((is_inactive || deletes) && node->parent)
		tp_srx_add(file, level, subject, NULL)->is_inactive = true;
	return node;
}

static void open_block(struct reader *reader, unsigned line)
{
	if (reader->words->len == 0 || reader->blocks->len == TP_SRX_MAX_DEPTH) {
		complain(reader, line,
			 reader->words->len == 0 ? "\"{\" follows no statement"
						 : "blocks are nested too deeply");
		reader->file->is_spent = true;
		return;
	}

	struct block block = {add_tagged(reader, line, true), line, reader->file->statements->len};

	g_array_append_val(reader->blocks, block);
}

/* An empty block is a statement by itself. */
static void close_block(struct reader *reader, unsigned line)
{
	if (reader->blocks->len == 0) {
		complain(reader, line, "\"}\" closes no block");
		return;
	}

	struct block block = g_array_index(reader->blocks, struct block, reader->blocks->len - 1);

	if (reader->file->statements->len == block.statements_before && block.node->parent)
		tp_srx_end_at(reader->file, block.node,
			      tp_srx_state(reader->file, block.line, block.node, NULL, 0));
	g_array_set_size(reader->blocks, reader->blocks->len - 1);
}

static bool is_brace_next(struct reader *reader)
{
	const char *next = reader->lexer.at + strspn(reader->lexer.at, " \t\n"), *unused;

	while (*next == '{' && !tp_srx_is_chatter(next) &&
	       tp_srx_next(&reader->lexer, &unused) == TP_SRX_LINE_END)
		;
	return reader->lexer.at > next;
}

static void read_braces(struct reader *reader)
{
	enum tp_srx_token token;

	do {
		unsigned line = reader->lexer.line;

		token = gather(reader);
		if (token == TP_SRX_OPEN ||
		    (token == TP_SRX_LINE_END && reader->words->len > 0 && is_brace_next(reader)))
			open_block(reader, line);
		else if (token == TP_SRX_STOP && reader->words->len > 0)
			add_tagged(reader, line, false);
		else if (reader->words->len > 0)
			complain(reader, line,
				 reader->blocks->len > 0 ? "the statement lacks its \";\""
							 : "this is neither a command, nor a "
							   "statement with \";\" or \"{\"");
		if (token == TP_SRX_CLOSE)
			close_block(reader, line);
	} while (token != TP_SRX_LINE_END && token != TP_SRX_END && !reader->file->is_spent);
}

/* Commands */

static bool starts_with_word(const char *line, bool (*is_one)(const char *word))
{
	g_autofree char *word = g_strndup(line, MIN(strcspn(line, " \t\n;"), LONGEST_VERB));

	return is_one(word);
}

/* "show configuration security" is followed by what is inside that. */
static void note_show(struct reader *reader, bool is_configuring)
{
	struct tp_srx_words words = words_of(reader->words, 0);

	if (is_configuring && words.count > 1 && strcmp(words.each[0], "run") == 0) {
		words = (struct tp_srx_words){words.each + 1, words.count - 1, 0};
		is_configuring = false;
	}

	size_t first = is_configuring ? 1 : 2;
	bool shows_configuration =
		words.count >= first && g_str_has_prefix("show", words.each[0]) &&
		(is_configuring ||
		 (strlen(words.each[1]) > 2 && g_str_has_prefix("configuration", words.each[1])));

	for (size_t i = first; shows_configuration && i < words.count && words.each[i][0] != '|';
	     i++)
		g_ptr_array_add(reader->shown, (char *)words.each[i]);
	reader->shows_other = !shows_configuration && words.count > 0 &&
			      tp_srx_among(reader->words->pdata[0], "show run request ping");
	for (size_t i = first; shows_configuration && i < words.count; i++) {
		reader->shows_other |= strstr(words.each[i], "compare") != NULL;
		/* Unless they are asked to be relative, "set" lines start at the top. */
		if (strcmp(words.each[i], "set") == 0 && strstr(words.each[i - 1], "dis") &&
		    (i + 1 == words.count || !g_str_has_prefix("relative", words.each[i + 1])))
			tp_srx_go_to(&reader->editor, (struct tp_srx_words){0});
	}
}

static void read_command(struct reader *reader)
{
	unsigned line = reader->lexer.line;
	enum tp_srx_token token = gather(reader);

	if (token == TP_SRX_OPEN || token == TP_SRX_CLOSE)
		complain(reader, line, "a command has no braces");
	else if (reader->words->len > 0 && !reader->file->is_spent)
		tp_srx_run(&reader->editor, words_of(reader->words, line));
}

static void end_blocks(struct reader *reader)
{
	if (reader->blocks->len > 0)
		complain(reader,
			 g_array_index(reader->blocks, struct block, reader->blocks->len - 1).line,
			 "this block lacks its \"}\"; is the file cut short?");
	g_array_set_size(reader->blocks, 0);
}

static void read_prompt(struct reader *reader, const char *typed, bool is_configuring)
{
	typed += strspn(typed, " \t");
	end_blocks(reader);
	g_ptr_array_set_size(reader->shown, 0);
	g_ptr_array_set_size(reader->words, 0);
	if (is_configuring && starts_with_word(typed, tp_srx_is_command)) {
		reader->lexer.at = typed;
		read_command(reader);
	} else {
		g_autofree char *line = g_strndup(typed, strcspn(typed, "\n"));
		g_auto(GStrv) words = g_strsplit_set(line, " \t", TP_SRX_MAX_DEPTH);

		for (char **word = words; *word; word++)
			if (**word != '\0')
				g_ptr_array_add(reader->words,
						(char *)tp_srx_text(reader->file, "%s", *word));
		skip_line(reader);
	}
	if (!is_configuring)
		tp_srx_go_to(&reader->editor, (struct tp_srx_words){0});
	reader->expects_output = true;
	note_show(reader, is_configuring);
}

static void read_level(struct reader *reader)
{
	unsigned line = reader->lexer.line;

	gather(reader);

	struct tp_srx_words words = words_of(reader->words, line);

	if (reader->file->is_spent)
		return;
	tp_srx_state(reader->file, line, NULL, words.each, words.count)->verdict.fate =
		TP_SRX_TRANSLATED;
	g_ptr_array_set_size(reader->shown, 0);
	tp_srx_go_to(&reader->editor, (struct tp_srx_words){words.each + 2, words.count - 3, line});
}

/* A banner is free text, but a mistyped command must not pass for one. */
static bool is_prose(const char *line)
{
	const char *second = line + strcspn(line, " \t\n");
	size_t length = strcspn(line, "\n");

	if (starts_with_word(line, tp_srx_is_command) || starts_with_word(line, is_tag) ||
	    starts_with_word(line, tp_srx_is_top_word) ||
	    starts_with_word(second + strspn(second, " \t"), tp_srx_is_top_word) ||
	    strchr("#/}", *line))
		return g_ascii_isupper(*line);
	return !g_ascii_islower(*line) || strcspn(line, "{;") >= length;
}

static void read_line(struct reader *reader)
{
	const char *line = reader->lexer.at += strspn(reader->lexer.at, " \t");
	bool is_outside = reader->blocks->len == 0, is_configuring;
	const char *typed = tp_srx_after_prompt(line, &is_configuring);

	if (*line == '\n' || *line == '\0') {
		gather(reader);
	} else if (typed) {
		read_prompt(reader, typed, is_configuring);
	} else if (is_outside && !reader->shows_other &&
		   (strncmp(line, "[edit]", 6) == 0 || strncmp(line, "[edit ", 6) == 0)) {
		read_level(reader);
	} else if (is_outside && (reader->shows_other || tp_srx_is_chatter(line) ||
				  (reader->expects_output && is_prose(line)))) {
		skip_line(reader);
	} else if (is_outside && starts_with_word(line, tp_srx_is_command) &&
		   line[strcspn(line, "{\"$\n")] != '{') {
		reader->expects_output = false;
		read_command(reader);
	} else {
		reader->expects_output &= *line == '#';
		read_braces(reader);
	}
}

void tp_srx_read(struct tp_srx_file *file, const char *bytes, size_t size)
{
	g_autofree char *text = tp_srx_screen_text(bytes, size);
	g_autoptr(GPtrArray) words = g_ptr_array_new(), shown = g_ptr_array_new();
	g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(struct block));

	if (!text) {
		tp_srx_remark(file, TP_SRX_ERROR, 0,
			      "it is not text; unpack it, if it ends in .gz");
		return;
	}

	struct reader reader = {.file = file,
				.lexer = {file, text, .line = 1},
				.editor = tp_srx_editor_start(file),
				.words = words,
				.blocks = blocks,
				.shown = shown,
				.expects_output = true};

	while (*reader.lexer.at != '\0' && !file->is_spent)
		read_line(&reader);
	end_blocks(&reader);
	tp_srx_editor_clear(&reader.editor);

	const struct tp_srx_node *top = file->root->first;

	while (top && !tp_srx_is_top_word(top->word))
		top = top->next;
	if (!top && file->remarks[TP_SRX_ERROR]->len == 0)
		complain(&reader, 0,
			 "it holds no configuration; save what \"show configuration\" prints");
}
