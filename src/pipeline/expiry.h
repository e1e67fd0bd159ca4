/* Ends a slow core's sessions when their time has come, and sooner as the table fills. */
#pragma once

#include "pipeline/slow.h"

/* One bounded step. Returns whether more is due. */
bool tp_expire_sessions(struct tp_slow *core);
