/* The keys that say how people sign in. */
#include "config/keys/vocabulary.h"

/* clang-format off */

static const struct tp_field portal[] = {
	OPTIONAL("port", INTEGER(1, UINT16_MAX, 443), "The TCP port of the page."),
	OPTIONAL("host", ANY_TEXT,
		 "The name or address that browsers are sent to. By default their interface's address."),
	{0},
};

const struct tp_field tp_users_keys[] = {
	OPTIONAL("portal", RECORD(portal), "The sign-in page; off unless present."),
	{0},
};
