/* An event log for each tenant, with only its lines. One worker writes them all.
 *
 * Ownership: the calls are for the daemon's loop. Unlike the firewall's own log, these hold no
 * places in the rings, so a slow one costs no one else an event. */
#pragma once

#include "control/tenants/roster.h"

struct tp_tenant_logs;

enum {
	TP_TENANT_LOG_WAITING_BYTES = 1 << 20 /* For each tenant. Further lines are lost. */
};

/* Borrows `state_dir`. */
struct tp_tenant_logs *tp_tenant_logs_create(struct event_base *loop, const char *state_dir,
					     struct tp_error *error);
/* Writes what still waits. NULL is fine. */
void tp_tenant_logs_destroy(struct tp_tenant_logs *logs);

/* `roster` is that of `document`. It keeps neither. */
void tp_tenant_logs_configure(struct tp_tenant_logs *logs, const json_t *document,
			      const struct tp_roster *roster);
/* The line comes without its end. One of a tenant that has no log goes nowhere. */
void tp_tenant_logs_add(struct tp_tenant_logs *logs, const char *tenant, const char *line);

/* {lost, error} */
json_t *tp_tenant_logs_report(const struct tp_tenant_logs *logs, const char *tenant);
/* An array of {name, lost}. */
json_t *tp_tenant_logs_list(const struct tp_tenant_logs *logs);
