/* The local accounts, in DIR/accounts.json. The methods take hashes, never passwords, and no
 * method gives a hash back. */
#pragma once

#include "control/methods.h"
#include "control/users/book.h"

extern const struct tp_book_kind tp_account_book;

/* For a worker. An unknown name is checked against another's hash, so that refusing it takes as
 * long. */
bool tp_account_admits(json_t *accounts, const char *name, const char *password);

tp_handler tp_set_accounts, tp_remove_accounts, tp_list_accounts;
