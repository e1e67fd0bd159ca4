/* The JSON files in DIR/cluster, which say how stored state relates to the peer's. Each has one
 * writer. A failure is logged and no more: the state itself is stored elsewhere. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* A new object, which is empty if the file is missing or cannot be used. */
json_t *tp_ledger_read(const char *state_dir, const char *name);
void tp_ledger_write(const char *state_dir, const char *name, json_t *contents);
/* Deletes the ledger if DIR/`name`, which it is about, is missing. This failure is not logged. */
bool tp_ledger_drop_if_stale(const char *state_dir, const char *name, struct tp_error *error);
