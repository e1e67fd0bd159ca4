/* Tells a packet's fate, step by step. The decision is tp_decide's, as it is for real traffic; this
 * only puts it into words. It opens no session. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* For a configuration that does not run. `parameters` are those of packet.explain, as JSON text. */
json_t *tp_explain_offline(const char *config_path, const char *parameters, struct tp_error *error);
