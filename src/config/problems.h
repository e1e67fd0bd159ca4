/* Adding to the list of problems that load.h hands to callers. */
#pragma once

#include "config/load.h"

/* Takes over both strings, which are on the heap. */
void tp_problems_add(struct tp_problems *problems, char *place, char *message);
