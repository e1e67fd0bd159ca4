/* The names of people and groups. Directories ignore case, so "Bob" must meet a policy on "bob". */
#pragma once

#include "config/access.h"

#define TP_USER_NAME_RULE "1 to 127 bytes of UTF-8, without control characters"

/* The one spelling under which a name is stored and compared, from the heap: in lower case and
 * NFKC, without blanks around it. NULL means that it breaks TP_USER_NAME_RULE. */
char *tp_user_name_fold(const char *name);

/* Sorts the names, and drops repeats. */
void tp_name_set_arrange(struct tp_name_set *set);
bool tp_name_set_has(const struct tp_name_set *set, const char *name);
bool tp_name_sets_meet(const struct tp_name_set *a, const struct tp_name_set *b);
