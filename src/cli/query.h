/* Asking a running firewall, and reading its answers. */
#pragma once

#include "base/error.h"
#include "cli/commands.h"

#include <jansson.h>

/* Both take `params`, which may be NULL. They return the result, or NULL if there is none. */
json_t *tp_query_quietly(const char *state_dir, const char *method, json_t *params,
			 unsigned timeout_ms, struct tp_error *error);
/* Logs a failure, with every problem that it lists. */
json_t *tp_query(const struct tp_invocation *invocation, const char *method, json_t *params);
/* As tp_query, for a configuration from the file `origin`. With --json, problems are printed too.
 */
json_t *tp_query_about(const struct tp_invocation *invocation, const char *origin,
		       const char *method, json_t *params);

/* Logs an array of {"place", "message"} after `origin`, which may be NULL. With --json it also
 * prints what `check` would. */
void tp_report_problems(const struct tp_invocation *invocation, const char *origin,
			json_t *problems);

/* Logs the "warnings" of a result, which may be NULL, and returns the result. */
json_t *tp_report_warnings(json_t *result);

/* A typed path without the slash that completion leaves at its end. The caller frees it. */
char *tp_path_of(const char *operand);
/* Sets the parameter "path", unless `operand` is NULL. Returns `params`. */
json_t *tp_with_path(json_t *params, const char *operand);

/* Likewise for "tenant", but `params` may be NULL. tp_query does it for --tenant. */
json_t *tp_with_tenant(json_t *params, const char *tenant);

typedef void tp_result_printer(const json_t *result);

/* Prints `result` as JSON or with `print`, as the user asked, and releases it. NULL is a failure
 * that has been logged. */
enum tp_exit tp_present(const struct tp_invocation *invocation, json_t *result,
			tp_result_printer *print);
/* To standard output, without a line end. It is all ASCII, so no terminal acts on it. */
void tp_print_json(const json_t *value);
/* The same, indented and with a line end. */
void tp_write_document(FILE *out, const json_t *value);

/* Members of an object. One that is missing or null reads as "-" or 0. */
const char *tp_text_at(const json_t *object, const char *key);
long long tp_number_at(const json_t *object, const char *key);
bool tp_flag_at(const json_t *object, const char *key);
/* An array of strings, with commas between them. The caller frees it. */
char *tp_list_at(const json_t *object, const char *key);
