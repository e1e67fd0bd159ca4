/* What the programs share about a cluster: roles, why they change, and what is counted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	TP_MOST_MEMBERS = 10, /* Identifiers run from 1 to this. A cluster has two for now. */
	TP_CLUSTER_PATHS = 2,
	TP_MOST_WATCHED_HOPS = 32,
};

/* A member's role. A firewall on its own is a master. These numbers travel between members. */
enum tp_stance {
	TP_STANCE_MASTER,
	TP_STANCE_LEAVING, /* It forwards what still reaches it, but attracts nothing. */
	TP_STANCE_STANDBY,
	TP_STANCES,
};

/* Only ever add to the end: these numbers travel too. */
#define TP_CAUSE_LIST(X) \
	X(STARTED, "started", "The data plane started.") \
	X(NO_MASTER, "no-master", "No member was the master.") \
	X(SILENCE, "master-silent", "The master's heartbeats stopped.") \
	X(DEATH, "master-died", "The master's data plane ended.") \
	X(PLANNED, "planned", "An administrator asked for it.") \
	X(STOPPING, "master-stopping", "The master was told to stop.") \
	X(LINK, "link-down", "A watched link of the master went down.") \
	X(NEXT_HOP, "next-hop-lost", "A watched next hop stopped answering the master.") \
	X(STALL, "master-stalled", "A packet core of the master stopped turning.") \
	X(PREEMPTION, "preempted", "A member with a higher priority was ready.") \
	X(SPLIT, "split", "Two members were the master, and one yielded.") \
	X(NOT_TAKEN, "not-taken", "The other member did not take over.")

enum tp_cause {
#define TP_CAUSE_CONSTANT(constant, name, text) TP_CAUSE_##constant,
	TP_CAUSE_LIST(TP_CAUSE_CONSTANT)
#undef TP_CAUSE_CONSTANT
	TP_CAUSES,
};

static inline const char *tp_stance_name(enum tp_stance stance)
{
	return (const char *[]){"master", "leaving", "standby"}[stance];
}

static inline const char *tp_cause_name(enum tp_cause cause)
{
#define TP_CAUSE_NAME(constant, name, text) name,
	return (const char *[]){TP_CAUSE_LIST(TP_CAUSE_NAME)}[cause];
#undef TP_CAUSE_NAME
}

static inline const char *tp_cause_text(enum tp_cause cause)
{
#define TP_CAUSE_TEXT(constant, name, text) text,
	return (const char *[]){TP_CAUSE_LIST(TP_CAUSE_TEXT)}[cause];
#undef TP_CAUSE_TEXT
}

/* All zero without a cluster. Each field has one writer in the data plane. */
struct tp_cluster_counters {
	uint32_t member; /* Its own identifier. */
	uint32_t stance;
	uint64_t role_changes; /* To master, or to standby. */
	uint32_t faults; /* Watched links and next hops that are down, or still damped. */
	uint32_t paths_up; /* Those on which the peer is heard. */
	uint32_t is_in_step; /* The standby, whichever member that is, has the whole table. */
	uint64_t lag_ms; /* While they are in step: how old the newest change is that it surely has.
			  */
	uint64_t records_sent, records_received;
	uint64_t records_refused; /* By this member's policies, or for lack of room. */
	uint64_t heartbeats_refused; /* Forged, replayed, or under another key. */
	/* Those that reached a standby and went on to the master, or else were lost on the way. */
	uint64_t packets_crossed_out, packets_crossed_in, packets_lost_crossing;
};
