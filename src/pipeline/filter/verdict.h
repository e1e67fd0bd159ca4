/* What a policy's filter says to a name. It changes nothing, so `explain` asks it too. */
#pragma once

#include "config/domains/filter.h"
#include "pipeline/decide.h"
#include "policy/lists.h"

/* A flow's filters, and the lists of the configuration that they are from. There is more than one
 * only until its application is known. The first that blocks a name decides, or else the last. */
struct tp_filter {
	struct tp_filters configs;
	const struct tp_lists *lists;
};

/* Its texts last until the core's next quiescent state. */
struct tp_filter_verdict {
	bool is_blocked;
	const char *entry; /* NULL if the default decides. */
	const char *feed; /* NULL unless the entry is a feed's. */
};

/* For a request or, without a path, for a connection whose requests cannot be seen. */
struct tp_filter_verdict tp_filter_judge(const struct tp_filter *filter, const struct tp_url *url);
/* For a DNS query. A host resolves if any URL on it is allowed. */
struct tp_filter_verdict tp_filter_judge_query(const struct tp_filter *filter,
					       const struct tp_url *name);
