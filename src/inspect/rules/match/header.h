/* What of a rule's header a flow cannot decide. */
#pragma once

#include "inspect/rules/match.h"

/* One session carries all SCTP between two hosts, so the ports are those of each packet. */
bool tp_rule_fits_sctp_packet(const struct tp_rule *rule, const struct tp_subject *subject);
