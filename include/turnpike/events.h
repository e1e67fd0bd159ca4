/* What slow cores report about flows. Records have a fixed size and no pointers, because they
 * cross to another process. */
#pragma once

#include "base/address.h"
#include "base/limits.h"
#include "turnpike/cluster.h"
#include "turnpike/screens.h"

enum tp_event_kind {
	TP_EVENT_OPEN,
	TP_EVENT_CLOSE,
	TP_EVENT_DENY,
	TP_EVENT_REJECT,
	TP_EVENT_ALARM, /* Its endpoints are those of one of the packets that it counts. */
	TP_EVENT_ALERT, /* A rule has matched. */
	TP_EVENT_FILTER, /* A domain or URL was blocked. */
	TP_EVENT_OVERLAP, /* A TCP segment contradicts an earlier one. */
	TP_EVENT_ROLE, /* This member of a cluster has a new role. It has only a time besides. */
	TP_EVENT_KINDS,
};

enum tp_end_reason {
	TP_END_TIMEOUT,
	TP_END_CLOSED, /* By FINs or a reset. */
	TP_END_REUSED, /* A new connection took its ports. */
	TP_END_COMMIT, /* A new configuration no longer has room for it. */
	TP_END_CLEARED, /* By an operator. */
	TP_END_AGED, /* Early, because the table was filling. */
	TP_END_BLOCKED,
	TP_END_FEED, /* A change of a feed leaves no room for it. */
	TP_END_COUNTRY, /* Nor does a new country database. */
	TP_END_ROUTE, /* Its new way leads where it may not go as it is. */
	TP_END_SIGN_IN, /* Its source has another user now, or none. */
	TP_END_SCHEDULE, /* A schedule has begun or ended. */
	TP_END_SHUTDOWN,
};

enum tp_direction {
	TP_TO_SERVER,
	TP_TO_CLIENT,
	TP_DIRECTIONS,
};

/* For ICMP, the source port is the query's identifier and the destination port is its type. */
struct tp_endpoints {
	struct tp_address source, destination;
	uint16_t source_port, destination_port;
};

struct tp_event {
	enum tp_event_kind kind;
	enum tp_end_reason end_reason; /* For TP_EVENT_CLOSE. */
	bool has_alerted; /* Likewise. */
	uint8_t protocol;
	uint64_t time_ms, opened_ms; /* Since the Unix epoch. */
	uint64_t flow_id; /* Equal in a session's events, and below 2^53. 0 without a session. */
	struct tp_endpoints original, translated; /* As the client sent it; as the server saw it. */
	uint64_t packets[TP_DIRECTIONS], bytes[TP_DIRECTIONS]; /* Bytes count from the IP header. */
	enum tp_direction direction; /* Of what inspection found. */
	union {
		struct {
			enum tp_screen screen;
			uint64_t packets,
				dropped; /* Since the last alarm of this screen and zone. */
		} alarm;
		struct {
			uint32_t gid, sid, revision;
			uint8_t severity, is_blocked;
			char signature[256], category[80];
		} alert;
		struct {
			char name[256]; /* The domain or URL, as far as it fits. */
			char feed[TP_NAME_SIZE]; /* Empty unless one lists it. */
		} filter;
		struct {
			uint8_t stance, cause; /* A tp_stance and a tp_cause. */
			char member[TP_NAME_SIZE];
		} role;
	};
	char app_protocol[8], application[32]; /* Empty unless known. */
	char user[TP_USER_SIZE]; /* Who has the client's address. Likewise. */
	char tenant[TP_NAME_SIZE]; /* Empty for the firewall's own. The names below are the
				      tenant's. */
	char policy[TP_NAME_SIZE], interface[TP_NAME_SIZE];
	char from_zone[TP_NAME_SIZE], to_zone[TP_NAME_SIZE];
};
