/* What has become of every statement, and what the user must know. docs/junos.md describes it. */
#pragma once

#include "junos/syntax/tree.h"

#include <jansson.h>

/* Once the translators are done. */
json_t *tp_srx_report(struct tp_srx_file *file);
