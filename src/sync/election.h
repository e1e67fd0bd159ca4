/* Decides this member's role from what the others say of themselves. It does no input or output:
 * its caller sends `own` to all members on every heartbeat and whenever it changes.
 *
 * A standby takes over when no master is heard and it is the best of those that are. A master steps
 * aside for a standby that is in step and fitter, and forwards on until that has taken over. Of two
 * masters that hear each other, the lower term yields. A new master raises the term to an even one,
 * unless it is only a stopgap: it has no sessions, or more faults than the master had, which may
 * well be alive. Then it takes the odd term below.
 *
 * Ownership: one thread. Times are milliseconds, above 0. */
#pragma once

#include "turnpike/cluster.h"

/* These numbers travel between members. */
enum tp_table_state {
	TP_TABLE_NONE,
	TP_TABLE_STALE, /* It was whole once. */
	TP_TABLE_PARTIAL, /* It follows the master's, but keeps refusing some sessions. */
	TP_TABLE_IN_STEP,
	TP_TABLE_STATES,
};

/* What a member says of itself. */
struct tp_ballot {
	uint64_t term;
	uint32_t dead_ms; /* A commit reaches one member first, so the longer of the two counts. */
	uint8_t stance, table;
	uint8_t cause; /* Of its stance. */
	uint8_t priority, faults;
	uint8_t successor; /* Whom a leaving member asks to take over, or 0. */
	uint8_t wants_role; /* A standby asks for a planned failover. */
	uint8_t is_stopping;
	uint8_t has_ended;
};

struct tp_election_rules {
	unsigned member_count;
	unsigned dead_ms;
	bool preempts;
	unsigned preempt_delay_ms;
};

struct tp_voter {
	struct tp_ballot ballot;
	uint64_t heard_ms; /* 0 if never. */
	uint64_t ready_since_ms; /* 0 unless it is in step. */
};

struct tp_election {
	unsigned id;
	/* The caller keeps these up to date, and `priority`, `faults`, `table`, `wants_role` and
	 * `is_stopping` of `own`. */
	struct tp_election_rules rules;
	enum tp_cause fault_cause;
	bool wants_to_leave; /* For a planned failover. It is cleared once that has been tried. */

	struct tp_ballot own;
	struct tp_voter others[TP_MOST_MEMBERS + 1]; /* By identifier. */
	/* Rises whenever traffic must be drawn to this member, as it may have gone to another. */
	uint64_t claims;

	uint64_t stepped_ms, listening_until_ms, leaving_until_ms, resting_until_ms;
	bool has_rival, is_relieved;
	enum tp_cause vacancy; /* Why there is no master, should there be none. */
	uint8_t master_faults; /* Of the last one that was heard. */
};

enum {
	TP_LISTENING_MS = 1000, /* At the start, for members that have not been heard. */
	TP_LINGERING_MS = 50, /* A master that has been relieved forwards for so long. */
};

/* It starts as a standby. */
void tp_election_start(struct tp_election *election, unsigned id, struct tp_election_rules rules,
		       uint64_t now_ms);
/* For ballots in the order in which their member made them. */
void tp_election_hear(struct tp_election *election, unsigned member, const struct tp_ballot *ballot,
		      uint64_t now_ms);
/* After hearing all that has come, and at least once in each heartbeat. */
void tp_election_step(struct tp_election *election, uint64_t now_ms);

bool tp_election_hears(const struct tp_election *election, unsigned member, uint64_t now_ms);
/* The standby that would be asked to take over, or 0 if none is ready. */
unsigned tp_election_successor(const struct tp_election *election, uint64_t now_ms);
