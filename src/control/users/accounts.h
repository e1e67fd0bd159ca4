/* The local accounts, in DIR/accounts.json. The methods take hashes, never passwords, and no
 * method gives a hash back. */
#pragma once

#include "control/methods.h"
#include "control/users/book.h"

extern const struct tp_book_kind tp_account_book;

tp_handler tp_set_accounts, tp_remove_accounts, tp_list_accounts;
