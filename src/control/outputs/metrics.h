/* Answers Prometheus's scrapes. What only the data plane knows is asked for under a short deadline
 * and left out if it is late. Scrapes within five seconds share the answers. */
#pragma once

#include "ipc/rpc_client.h"

struct tp_metrics;

/* Returns a new object with the reports that need no call, as exposition.h lays them out. */
typedef json_t *tp_metrics_source(void *context);

/* Borrows its arguments. It is off until it is configured. */
struct tp_metrics *tp_metrics_create(struct event_base *loop, struct tp_rpc_client *dataplane,
				     tp_metrics_source *source, void *context);
void tp_metrics_destroy(struct tp_metrics *metrics);

/* `section` is the valid "metrics" of a configuration, or NULL for none. */
void tp_metrics_configure(struct tp_metrics *metrics, const json_t *section);

/* {address, error}, for status.get. */
json_t *tp_metrics_report(const struct tp_metrics *metrics);
