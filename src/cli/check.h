/* Validation of a configuration file, for every command that takes one. */
#pragma once

#include "cli/commands.h"
#include "config/load.h"

/* The file's document if it is valid. Otherwise NULL, after adding to `problems` and logging. */
json_t *tp_read_valid_config(const char *path, struct tp_problems *problems);
/* The file's document, for the firewall to judge. NULL, after reporting, if it is not JSON. */
json_t *tp_read_document(const struct tp_invocation *invocation, const char *path);
