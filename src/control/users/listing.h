/* What the methods that list sign-ins and accounts share: the filters `user`, `group` and `limit`,
 * and an answer in the order of the keys. It is made on the book's worker. */
#pragma once

#include "control/methods.h"
#include "control/users/book.h"

struct tp_listing_kind {
	const char *name; /* Of the result's array. */
	const char *(*user_of)(const char *key, const json_t *entry);
	/* NULL leaves the entry out. */
	json_t *(*describe)(const char *key, const json_t *entry, const json_t *params,
			    int64_t now);
};

void tp_listing_answer(const struct tp_request *request, struct tp_book *book,
		       const struct tp_listing_kind *kind);
