/* Tokens for programs, in DIR/tokens.json. Only their hashes are kept. */
#pragma once

#include "control/methods.h"
#include "control/users/book.h"

/* What a program or a browser shows in place of a password. */
struct tp_bearer {
	char text[48];
};

struct tp_bearer_hash {
	char text[65];
};

extern const struct tp_book_kind tp_token_book;

struct tp_bearer tp_bearer_make(void);
/* It has 256 random bits, so a quick hash protects it. */
struct tp_bearer_hash tp_bearer_hash(const char *bearer);

/* False unless a token that is in force has this hash. */
bool tp_token_identify(struct tp_book *tokens, const struct tp_bearer_hash *hash,
		       struct tp_credentials *peer);

tp_handler tp_add_token, tp_remove_token, tp_list_tokens;
