/* Collects the problems of one document, each at the place of a node. */
#pragma once

#include "config/load.h"
#include "config/node.h"

struct tp_report {
	struct tp_problems *problems;
	size_t count; /* Also those past TP_MAX_PROBLEMS. */
	size_t search_work; /* Spent so far on finding nearest names. */
	const char *place; /* If set, it stands for the place of every node. */
	const char *claimant; /* A tenant, whose claims clash only with its own; or NULL. */
	json_t *claims; /* From what was claimed to the place that has it. */
};

struct tp_report tp_report_open(struct tp_problems *problems);
/* Says how many problems were left out. True if there were none at all. */
bool tp_report_close(struct tp_report *report);

/* Always returns false, like tp_fail. */
bool tp_complain(const struct tp_node *node, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Claims what must be unique, such as "the device net_tap0". A second claim in the same words is a
 * problem that names the first one's place. */
bool tp_claim(const struct tp_node *node, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
