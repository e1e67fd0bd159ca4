/* Intrusion rules, as commands show them. */
#pragma once

#include "pipeline/snapshot.h"

#include <jansson.h>

json_t *tp_ruleset_view(const struct tp_snapshot *snapshot);
/* Reads rule files as a firewall would, without compiling them. Variables, classes and choices are
 * those of the configuration, unless its path is NULL. */
json_t *tp_check_rule_files(struct tp_texts files, const char *config_path, struct tp_error *error);
