/* The methods that read configurations. Each runs on a worker, and hides secrets from readers. */
#pragma once

#include "control/methods.h"

tp_handler tp_get_revision, tp_list_revisions, tp_diff_revisions, tp_get_schema;
