/* From a file to a JSON document, and from a document to the typed model. */
#pragma once

#include "config/model.h"

#include <jansson.h>

struct tp_problem {
	char *place; /* Such as policies[3].source[0], or "line 4, column 7". May be empty. */
	char *message;
};

/* Everything that is wrong with a configuration. Start it zeroed. */
struct tp_problems {
	struct tp_problem *items;
	size_t count, capacity;
};

/* Each returns NULL after adding to `problems`. */
json_t *tp_config_read_file(const char *path, struct tp_problems *problems);
struct tp_config *tp_config_from_json(json_t *document, struct tp_problems *problems);
/* As one member of the cluster runs it: with its ports, CPUs and own addresses, and `cluster.self`.
 */
struct tp_config *tp_config_for_member(json_t *document, const char *member,
				       struct tp_problems *problems);
/* Holds only the cluster's name, key, port and members. It is quick whatever the document's size.
 */
struct tp_config *tp_config_membership(json_t *document, struct tp_problems *problems);
void tp_config_free(struct tp_config *config);

/* One log line for each problem, after `origin`, which is usually the file's name. */
void tp_problems_log(const struct tp_problems *problems, const char *origin);
/* The first problem, and whether there are more. */
void tp_problems_summarise(const struct tp_problems *problems, struct tp_error *error);
/* An array of {"place", "message"}. */
json_t *tp_problems_to_json(const struct tp_problems *problems);
void tp_problems_clear(struct tp_problems *problems);

/* Makes text fit for JSON. Unless it is UTF-8, all that is not ASCII becomes question marks. */
void tp_make_valid_utf8(char *text);
