/* The file of one revision: a JSON object with a short head, and then the configuration. */
#pragma once

#include "config/store.h"

#include <stdio.h>

/* Leaves the cause of a failure in errno. */
bool tp_revision_write(FILE *file, json_t *document, const struct tp_revision_note *note);

/* Each returns a new object, or NULL. `path` is for messages. */
json_t *tp_revision_read_config(FILE *file, const char *path, struct tp_error *error);
/* "time", "user" and "comment", and "confirm-by" and "rollback-to" if there is a deadline. */
json_t *tp_revision_read_head(FILE *file, const char *path, struct tp_error *error);

/* The deadline in a head, or 0. */
time_t tp_revision_deadline(const json_t *head);
