/* Examines a host for what would stop or slow the firewall. It only reads files. */
#pragma once

#include "base/error.h"
#include "config/model.h"

#include <jansson.h>

struct tp_patient {
	const char *root; /* NULL for this host. */
	const char *state_dir; /* As the host knows it, so under the root. */
	const char *config_file; /* With `config`. Both are NULL for the newest revision, if any. */
	json_t *config;
};

/* {"errors", "warnings", "findings"}, or NULL if the root is not a host's. */
json_t *tp_examine(const struct tp_patient *patient, struct tp_error *error);
