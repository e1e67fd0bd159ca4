/* How many express cores the data plane takes when no CPUs are configured. Each NUMA node that has
 * any also gets one slow core. The planner keeps to these, and doctor budgets memory by them. */
#pragma once

enum {
	TP_EXPRESS_PER_CARD = 2,
	TP_MOST_EXPRESS_PER_NODE = 4,
};
