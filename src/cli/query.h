/* Asking a running firewall, and reading its answers. */
#pragma once

#include "cli/commands.h"

#include <jansson.h>

/* Returns the result, or NULL after logging why there is none. `params` is borrowed, or NULL. */
json_t *tp_query(const struct tp_invocation *invocation, const char *method, json_t *params);

typedef void tp_result_printer(const json_t *result);

/* Prints `result` as JSON or with `print`, as the user asked, and releases it. NULL is a failure
 * that has been logged. */
enum tp_exit tp_present(const struct tp_invocation *invocation, json_t *result,
			tp_result_printer *print);
/* To standard output, without a line end. It is all ASCII, so no terminal acts on it. */
void tp_print_json(const json_t *value);

/* Members of an object. One that is missing or null reads as "-" or 0. */
const char *tp_text_at(const json_t *object, const char *key);
long long tp_number_at(const json_t *object, const char *key);
/* An array of strings, with commas between them. The caller frees it. */
char *tp_list_at(const json_t *object, const char *key);
