/* The connections that gateways have been told of, and the ports that they have promised for them.
 *
 * Life cycle: an announcement makes an entry and opens it. It closes when its one connection comes,
 * its deadline passes or it is withdrawn. Sessions that rely on an entry hold it, so that it still
 * says why they exist and keeps its port. One that is neither open nor held is free.
 *
 * Ownership: any thread may call these but the first three; one lock guards the table. An
 * expectation is plain data, which points to nothing. */
#pragma once

#include "base/changes.h"
#include "base/hash.h"
#include "turnpike/events.h"

/* The session that announced a connection, as much of it as a decision needs. */
struct tp_parent {
	struct tp_endpoints original, translated;
	uint16_t scopes[TP_DIRECTIONS]; /* Where each direction's packets come in. */
	uint16_t ingress, application;
	uint32_t opened_s; /* Unix time. */
	uint8_t protocol, dscp;
	uint8_t gateway; /* A tp_gateway. */
};

struct tp_expectation {
	/* The connection may come from any port, so the source ports are 0. The original
	 * destination port is the `public` one, and the translated one is where the announcer
	 * listens. */
	struct tp_endpoints original, translated;
	struct tp_parent parent;
	uint64_t deadline_ms;
	uint8_t protocol;
	uint8_t direction; /* The parent's, in which its first packet travels. */
};

/* 0 means none. */
typedef uint32_t tp_expectation_id;

/* One announcement of an entry. It goes stale when the entry closes or is announced again. */
struct tp_promise {
	tp_expectation_id id;
	uint32_t serial;
};

/* The public ports to try after the expectation's own. */
struct tp_public_ports {
	uint32_t count; /* 0: only its own will do. */
	uint16_t first;
	const void *context;
	/* One that is not spare is the last resort. */
	bool (*is_spare)(const void *context, const struct tp_expectation *candidate);
};

/* What a session holds. */
struct tp_claim {
	tp_expectation_id id;
	/* The entry, if any, that promised a public port for the connection's source. */
	tp_expectation_id counterpart;
};

enum {
	TP_MOST_ADJACENT_PORTS = 2
};

struct tp_expectations;

/* The table keeps `*open_until_ms` at a time from which no entry is open: 0 once all have closed.
 */
struct tp_expectations *tp_expectations_create(uint32_t capacity,
					       const struct tp_hash_secret *secret,
					       uint64_t *open_until_ms);
void tp_expectations_destroy(struct tp_expectations *table);
/* Has it mark each entry that opens or closes. */
void tp_expectations_report_to(struct tp_expectations *table, struct tp_changes *changes);

/* Opens entries for `count` adjacent ports, all or none. Returns the first public port: the one
 * that this listener has already, if any. 0 means that no port or no entry is free. */
uint16_t tp_expect(struct tp_expectations *table, const struct tp_expectation *wish, unsigned count,
		   const struct tp_public_ports *ports, uint64_t now_ms,
		   struct tp_promise *promises);
bool tp_promise_stands(struct tp_expectations *table, struct tp_promise promise, uint64_t now_ms);
void tp_promise_withdraw(struct tp_expectations *table, struct tp_promise promise);

/* Closes and holds the open entry that a new flow fits. `out` is that expectation, with the flow's
 * source port and the first choice for its translation. False, which takes no lock unless a similar
 * flow is expected, means that there is none. */
bool tp_expectations_claim(struct tp_expectations *table, const struct tp_endpoints *flow,
			   uint8_t protocol, uint16_t scope, uint64_t now_ms,
			   struct tp_claim *claim, struct tp_expectation *out);
/* Holds the entry for a connection that came to another process. False means that there is no room.
 */
bool tp_expectations_hold(struct tp_expectations *table, const struct tp_expectation *expectation,
			  uint64_t now_ms, struct tp_claim *claim);
/* `reopen` is for a flow that got no session after all. */
void tp_expectations_release(struct tp_expectations *table, struct tp_claim claim, bool reopen);

/* Whether a claim would succeed, and with what. It changes nothing. */
bool tp_expectations_peek(struct tp_expectations *table, const struct tp_endpoints *flow,
			  uint8_t protocol, uint16_t scope, uint64_t now_ms,
			  struct tp_expectation *out);
/* Copies an entry that is held. */
void tp_expectations_read(struct tp_expectations *table, tp_expectation_id id,
			  struct tp_expectation *out);
/* Copies an entry, if it is open. */
bool tp_expectations_read_open(struct tp_expectations *table, tp_expectation_id id, uint64_t now_ms,
			       struct tp_expectation *out);
/* Copies the next open entry after `cursor`, which starts at 0. */
bool tp_expectations_next(struct tp_expectations *table, tp_expectation_id *cursor, uint64_t now_ms,
			  struct tp_expectation *out);
