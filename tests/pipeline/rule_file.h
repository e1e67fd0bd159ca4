/* Rules for a test's firewall, and the alerts that they raise. */
#pragma once

#include "pipeline/talk.h"

/* Replaces the one file of rules that a test program has, and returns its path. */
const char *rule_file(const char *rules);
/* Configuration members for that file, whose path is to be formatted in, and for one policy. */
#define IPS_WITH(settings, policy) \
	"'ips': {'rules': ['%s']" settings "}," \
	"'policies': [{'name': 'all', 'action': 'permit', " policy "}]"
#define IPS(keys) IPS_WITH("", "'ips': {" keys "}")

/* The sids of the alerts since the firewall last forgot, as "1 2". */
const char *alerts_of(const struct firewall *firewall);
/* Opens a connection from a new port. */
struct talk talk_to_port(struct firewall *firewall, enum tp_family family, unsigned port);
