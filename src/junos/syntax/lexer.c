#include "junos/syntax/lexer.h"

#include "junos/syntax/path.h"

static enum tp_srx_token give_up(struct tp_srx_lexer *lexer, const char *cause)
{
	tp_srx_remark(lexer->file, TP_SRX_ERROR, lexer->line, "%s", cause);
	lexer->file->is_spent = true;
	return TP_SRX_END;
}

static void advance_to(struct tp_srx_lexer *lexer, const char *end)
{
	for (; lexer->at < end; lexer->at++)
		lexer->line += *lexer->at == '\n';
}

/* False means that a comment has no end. */
static bool skip_blanks(struct tp_srx_lexer *lexer)
{
	for (;;) {
		advance_to(lexer,
			   lexer->at + strspn(lexer->at, lexer->is_in_list ? " \t\n" : " \t"));
		if (*lexer->at == '#') {
			lexer->at += strcspn(lexer->at, "\n");
		} else if (strncmp(lexer->at, "/*", 2) == 0) {
			const char *end = strstr(lexer->at + 2, "*/");

			if (!end)
				return false;
			advance_to(lexer, end + 2);
		} else {
			return true;
		}
	}
}

static enum tp_srx_token keep_word(struct tp_srx_lexer *lexer, const char *end, const GString *text,
				   const char **word)
{
	if (text->len > TP_SRX_MAX_WORD)
		return give_up(lexer, "a word is longer than 16 KiB");
	advance_to(lexer, end);
	*word = g_string_chunk_insert_const(lexer->file->texts, text->str);
	return TP_SRX_WORD;
}

static enum tp_srx_token read_quoted(struct tp_srx_lexer *lexer, const char **word)
{
	g_autoptr(GString) text = g_string_new("");
	const char *at = lexer->at + 1;

	for (; *at != '"' && text->len <= TP_SRX_MAX_WORD; at++) {
		at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
		if (*at == '\0')
			return give_up(lexer, "a quotation has no end");
		g_string_append_c(text, *at);
	}
	return keep_word(lexer, at + (*at == '"'), text, word);
}

/* A pattern may have brackets of its own, and a variable braces. */
static enum tp_srx_token read_bare(struct tp_srx_lexer *lexer, const char **word)
{
	const char *stops = *lexer->at == '<'                          ? " \t\n;{}"
			    : *lexer->at == '$' && lexer->at[1] == '{' ? " \t\n;]"
			    : lexer->is_in_list                        ? " \t\n;{}]"
								       : " \t\n;{}";
	size_t length = strcspn(lexer->at, stops);
	g_autoptr(GString) text =
		g_string_new_len(lexer->at, (gssize)MIN(length, TP_SRX_MAX_WORD + 1));

	return keep_word(lexer, lexer->at + length, text, word);
}

static enum tp_srx_token read_bracket(struct tp_srx_lexer *lexer, const char **word)
{
	bool opens = *lexer->at++ == '[';

	if (opens == lexer->is_in_list)
		return give_up(lexer, opens ? "a list is inside another" : "\"]\" closes no list");
	lexer->is_in_list = opens;
	*word = opens ? tp_srx_list_start : tp_srx_list_end;
	return TP_SRX_WORD;
}

enum tp_srx_token tp_srx_next(struct tp_srx_lexer *lexer, const char **word)
{
	if (!skip_blanks(lexer))
		return give_up(lexer, "a comment has no end");

	char first = *lexer->at;

	if (lexer->file->is_spent)
		return TP_SRX_END;
	if (first == '[' || first == ']')
		return read_bracket(lexer, word);
	if (first == '"')
		return read_quoted(lexer, word);
	if (!strchr("{};\n", first))
		return read_bare(lexer, word);
	if (lexer->is_in_list)
		return give_up(lexer, "a list lacks its \"]\"");
	if (first == '\0')
		return TP_SRX_END;
	advance_to(lexer, lexer->at + 1);
	return (enum tp_srx_token)first;
}
