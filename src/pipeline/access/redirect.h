/* Sends the browser of someone who is not signed in to the sign-in page. The firewall answers for
 * the server, which sees nothing, and keeps no state: its sequence number is a cookie. */
#pragma once

#include "pipeline/decide.h"
#include "pipeline/slow.h"

bool tp_has_policy_for_users(const struct tp_snapshot *snapshot, const struct tp_query *query,
			     const struct tp_decision *decision);

/* For a flow that its policy refuses: whether it is plain HTTP from an unknown address in a zone
 * with the page, and an earlier policy would permit it to some user. */
static inline bool tp_could_sign_in(const struct tp_snapshot *snapshot,
				    const struct tp_query *query,
				    const struct tp_decision *decision)
{
	return unlikely(decision->ingress->zone->host_inbound & TP_HOST_SIGN_IN) &&
	       tp_has_policy_for_users(snapshot, query, decision);
}

/* Takes any segment of such a flow. */
void tp_redirect(struct tp_slow *core, const struct tp_packet *packet);
/* A browser may keep a connection that the firewall has answered, and use it after the sign-in. For
 * a segment from such a zone that is permitted, but has no session. It does not take it. */
void tp_reset_spare_connection(struct tp_slow *core, const struct tp_packet *packet);
