/* A filter's part in `explain`. The texts are on the heap. */
#pragma once

#include "pipeline/decide.h"

char *tp_filter_describe(const struct tp_snapshot *snapshot, const struct tp_decision *decision);
/* Whether the text is a URL with a host, or only a host. */
bool tp_filter_can_explain(const char *text);
/* What becomes of a permitted flow that asks for it. Sets the verdict of one that is blocked. */
char *tp_filter_explain(const struct tp_snapshot *snapshot, struct tp_decision *decision,
			const char *text);
