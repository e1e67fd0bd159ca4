/* What turnpiked may ask of the data plane. Housekeeping answers one call at a time, and to its
 * end, so no answer ever sees a commit half done. */
#pragma once

#include "pipeline/daemon.h"
#include "pipeline/query/params.h"
#include "pipeline/sweep.h"

/* Their context is the tp_daemon. */
const struct tp_rpc_method *tp_query_methods(void);
/* Lets go of what calls have left behind. The workers must still run. */
void tp_query_release(struct tp_daemon *daemon);

/* Returns the result, or NULL after setting the parameters' error. */
typedef json_t *tp_query(struct tp_daemon *daemon, struct tp_params *params);

tp_query tp_query_config_prepare, tp_query_config_activate, tp_query_restart;
tp_query tp_query_cluster;
tp_query tp_query_sessions_list, tp_query_sessions_top, tp_query_sessions_clear;
tp_query tp_query_blocks_reload, tp_query_feeds_reload;
tp_query tp_query_countries, tp_query_countries_reload;
tp_query tp_query_rules, tp_query_rules_reload;
tp_query tp_query_policies, tp_query_shadowed, tp_query_pools, tp_query_screens, tp_query_gateways;
tp_query tp_query_host;
tp_query tp_query_sign_ins_reload, tp_query_schedules, tp_query_bandwidth;
tp_query tp_query_tunnels, tp_query_tunnels_clear;
tp_query tp_query_interfaces, tp_query_ports, tp_query_routes, tp_query_neighbors;
tp_query tp_query_stations, tp_query_tenants, tp_query_tenant_drops;
tp_query tp_query_explain, tp_query_recent_drops;
tp_query tp_query_capture_start, tp_query_capture_read, tp_query_capture_stop;

/* Of all cores together. */
struct tp_interface_counters tp_interface_traffic(const struct tp_daemon *daemon,
						  const struct tp_interface *interface);
void tp_candidate_discard(struct tp_daemon *daemon);
void tp_log_rules_failure(const struct tp_snapshot *snapshot);
void tp_capture_end(struct tp_daemon *daemon);

/* Sleeps a moment. */
extern const struct tp_patience tp_query_patience;
