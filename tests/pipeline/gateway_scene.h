/* A firewall that permits only the services with gateways, with NAT on either end or both. */
#pragma once

#include "pipeline/talk.h"

#define GATEWAYS_WITH(keys) \
	"'policies': [{'name': 'gated', 'service': ['ftp', 'tftp', 'sip'], 'action': " \
	"'permit'" keys "}]"
#define GATEWAYS GATEWAYS_WITH("")
#define SOURCE_RULE "'source': [{'name': 'out', 'translate': 'interface'}]"
#define DESTINATION_RULES \
	"'destination': [" \
	"{'name': 'in4', 'destination': ['203.0.113.80'], 'service': ['ftp', 'tftp', 'sip']," \
	" 'translate': {'address': '10.2.0.80'}}," \
	"{'name': 'in6', 'destination': ['2001:db8:f::80'], 'service': ['ftp', 'tftp', 'sip']," \
	" 'translate': {'address': '2001:db8:22::80'}}]"
#define MASQUERADE "'nat': {" SOURCE_RULE "}"
#define NAT_AT_BOTH_ENDS "'nat': {" SOURCE_RULE "," DESTINATION_RULES "}"

enum {
	SCENES = 4 * TP_FAMILIES
};

struct scene {
	struct firewall *firewall;
	enum tp_family family;
	struct end client, server; /* As the client writes them. */
};

struct scene scene_start(unsigned number, struct setup setup, unsigned port);

uint64_t tally_of(const struct firewall *firewall, enum tp_inspection_tally which);
/* How many connections are expected. */
unsigned expected_count(const struct firewall *firewall);

/* These return texts that last for a few more calls. */
const char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The payload of the one packet that has come out, whose checksums must hold. */
const char *output_text(const struct firewall *firewall);

enum tp_drop send_text(struct firewall *firewall, struct end from, struct end to, const char *said);
/* Sends `said` in random segments that overlap, repeat, overtake each other and get lost, until all
 * is acknowledged. Every byte that comes out must be the one that `heard` has in its place. */
void talk_badly(struct talk *talk, enum tp_direction direction, const char *said, const char *heard,
		uint64_t *seed);
