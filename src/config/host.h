/* The configuration as this host runs it. */
#pragma once

#include "config/load.h"

/* The view of `member`, or if that is NULL, of the member that tp_cluster_identify finds. Without a
 * cluster it is the plain configuration. On failure it returns NULL, and gives the first problem.
 */
struct tp_config *tp_config_for_host(json_t *document, const char *state_dir, const char *member,
				     struct tp_error *error);
