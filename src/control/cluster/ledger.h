/* The JSON files in DIR/cluster, which say how stored state relates to the peer's. Each has one
 * writer. A failure is logged and no more: the state itself is stored elsewhere. */
#pragma once

#include <jansson.h>

/* A new object, which is empty if the file is missing or cannot be used. */
json_t *tp_ledger_read(const char *state_dir, const char *name);
void tp_ledger_write(const char *state_dir, const char *name, json_t *contents);
