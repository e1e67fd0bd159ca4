/* Views that more than one command prints. */
#pragma once

#include "cli/show/rows.h"
#include "cli/text.h"

struct tp_flow_text {
	struct tp_endpoint_text source, destination;
};

/* `ends` has "source", "source-port", "destination" and "destination-port". */
struct tp_flow_text tp_flow_text(const char *protocol, const json_t *ends);

/* Fills a cell from an array of CPU numbers, as in "0-3,8". */
void tp_add_cpus(struct tp_table *table, const json_t *cpus);

/* The results of sessions.top and of cores.list. */
void tp_print_talkers(const json_t *result);
void tp_print_cores(const json_t *result);

/* For a feed, or the result of a change of one. */
void tp_print_skipped_lines(const json_t *report);
