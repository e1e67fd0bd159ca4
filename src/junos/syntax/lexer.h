/* Cuts Junos's text into words and marks, and skips its comments. */
#pragma once

#include "junos/syntax/tree.h"

enum tp_srx_token {
	TP_SRX_WORD,
	TP_SRX_OPEN = '{',
	TP_SRX_CLOSE = '}',
	TP_SRX_STOP = ';',
	TP_SRX_LINE_END = '\n', /* But for one within a list. */
	TP_SRX_END = -1, /* Of the text, or after an error that has been reported. */
};

struct tp_srx_lexer {
	struct tp_srx_file *file;
	const char *at;
	unsigned line;
	bool is_in_list;
};

/* A word lasts as long as the file. The brackets of a list come as words, as path.h has them. */
enum tp_srx_token tp_srx_next(struct tp_srx_lexer *lexer, const char **word);
