#include "sync/election.h"

#include <sys/param.h>

enum {
	OFFER_DEAD_TIMES = 4, /* How long a successor has to take over. */
	RESTING_MS = 1000, /* After an offer that was not taken. */
};

void tp_election_start(struct tp_election *election, unsigned id, struct tp_election_rules rules,
		       uint64_t now_ms)
{
	*election = (struct tp_election){
		.id = id,
		.rules = rules,
		.own = {.stance = TP_STANCE_STANDBY, .cause = TP_CAUSE_STARTED},
		.stepped_ms = now_ms,
		.listening_until_ms = now_ms + MAX(TP_LISTENING_MS, 2 * rules.dead_ms),
		.vacancy = TP_CAUSE_NO_MASTER,
	};
}

bool tp_election_hears(const struct tp_election *election, unsigned member, uint64_t now_ms)
{
	const struct tp_voter *voter = &election->others[member];

	return voter->heard_ms != 0 && !voter->ballot.has_ended &&
	       now_ms < voter->heard_ms + MAX(election->rules.dead_ms, voter->ballot.dead_ms);
}

/* `member` starts at 0. */
static bool next_heard(const struct tp_election *election, unsigned *member, uint64_t now_ms)
{
	while (++*member <= TP_MOST_MEMBERS)
		if (tp_election_hears(election, *member, now_ms))
			return true;
	return false;
}

static bool is_ready(const struct tp_ballot *ballot)
{
	return ballot->stance == TP_STANCE_STANDBY && ballot->table >= TP_TABLE_PARTIAL &&
	       !ballot->is_stopping;
}

void tp_election_hear(struct tp_election *election, unsigned member, const struct tp_ballot *ballot,
		      uint64_t now_ms)
{
	struct tp_voter *voter = &election->others[member];

	if (!is_ready(ballot) || ballot->table != TP_TABLE_IN_STEP)
		voter->ready_since_ms = 0;
	else if (voter->ready_since_ms == 0 || !tp_election_hears(election, member, now_ms))
		voter->ready_since_ms = now_ms;
	if (ballot->has_ended && voter->heard_ms != 0 && voter->ballot.stance != TP_STANCE_STANDBY)
		election->vacancy = voter->ballot.is_stopping ? TP_CAUSE_STOPPING : TP_CAUSE_DEATH;
	else if (!ballot->has_ended && ballot->stance == TP_STANCE_MASTER)
		election->vacancy = TP_CAUSE_SILENCE;
	if (!ballot->has_ended && ballot->stance == TP_STANCE_MASTER)
		election->master_faults = ballot->faults;
	voter->ballot = *ballot;
	voter->heard_ms = now_ms;
}

/* As a standby. Sessions count for most: a fitter member is handed the role once it has them. */
static uint64_t merit_of(const struct tp_ballot *ballot, unsigned member)
{
	return (uint64_t)!ballot->is_stopping << 32 | (uint32_t)ballot->table << 24 |
	       (UINT8_MAX - ballot->faults) << 16 | ballot->priority << 8 | (UINT8_MAX - member);
}

static const struct tp_ballot *ballot_of(const struct tp_election *election, unsigned member)
{
	return &election->others[member].ballot;
}

static bool is_better(const struct tp_election *election, unsigned member, unsigned than)
{
	return than == 0 || merit_of(ballot_of(election, member), member) >
				    merit_of(ballot_of(election, than), than);
}

unsigned tp_election_successor(const struct tp_election *election, uint64_t now_ms)
{
	unsigned best = 0;

	for (unsigned member = 0; next_heard(election, &member, now_ms);)
		if (is_ready(ballot_of(election, member)) && is_better(election, member, best))
			best = member;
	return best;
}

/* The first that is heard with this stance, or 0. */
static unsigned find(const struct tp_election *election, enum tp_stance stance, uint64_t now_ms)
{
	for (unsigned member = 0; next_heard(election, &member, now_ms);)
		if (ballot_of(election, member)->stance == stance)
			return member;
	return 0;
}

static void become(struct tp_election *election, enum tp_stance stance, enum tp_cause cause)
{
	election->own.stance = stance;
	election->own.cause = cause;
	election->own.successor = election->own.wants_role = 0;
	election->is_relieved = election->has_rival = false;
}

static void take_over(struct tp_election *election, enum tp_cause cause, bool is_stopgap)
{
	uint64_t term = election->own.term;

	for (unsigned member = 1; member <= TP_MOST_MEMBERS; member++)
		term = MAX(term, ballot_of(election, member)->term);
	election->own.term = is_stopgap ? (MAX(term, 1) - 1) | 1 : (term | 1) + 1;
	election->claims++;
	become(election, TP_STANCE_MASTER, cause);
}

static void leave(struct tp_election *election, unsigned successor, enum tp_cause cause,
		  uint64_t now_ms)
{
	become(election, TP_STANCE_LEAVING, cause);
	election->own.successor = (uint8_t)successor;
	election->leaving_until_ms = now_ms + (uint64_t)OFFER_DEAD_TIMES * election->rules.dead_ms;
}

/* TP_CAUSES if there is none. */
static enum tp_cause cause_to_leave(const struct tp_election *election, unsigned successor,
				    uint64_t now_ms)
{
	const struct tp_voter *voter = &election->others[successor];
	const struct tp_ballot *own = &election->own, *other = &voter->ballot;

	if (own->is_stopping)
		return TP_CAUSE_STOPPING;
	if (other->faults < own->faults)
		return election->fault_cause;
	if (other->faults > own->faults || other->table != TP_TABLE_IN_STEP)
		return TP_CAUSES;
	if (election->wants_to_leave || other->wants_role)
		return TP_CAUSE_PLANNED;
	return election->rules.preempts && other->priority > own->priority &&
			       now_ms >= voter->ready_since_ms + election->rules.preempt_delay_ms
		       ? TP_CAUSE_PREEMPTION
		       : TP_CAUSES;
}

/* A master's term never falls, so two masters never both yield. */
static bool is_outranked(const struct tp_election *election, uint64_t now_ms)
{
	for (unsigned member = 0; next_heard(election, &member, now_ms);) {
		const struct tp_ballot *other = ballot_of(election, member);

		if (other->stance == TP_STANCE_MASTER &&
		    (other->term > election->own.term ||
		     (other->term == election->own.term && member < election->id)))
			return true;
	}
	return false;
}

static bool has_rival(const struct tp_election *election, uint64_t now_ms)
{
	for (unsigned member = 0; next_heard(election, &member, now_ms);) {
		const struct tp_ballot *other = ballot_of(election, member);

		/* One that had yielded before it was heard has been a master all the same. */
		if (other->stance == TP_STANCE_MASTER ||
		    (other->stance == TP_STANCE_LEAVING && other->cause == TP_CAUSE_SPLIT))
			return true;
	}
	return false;
}

static void step_as_master(struct tp_election *election, uint64_t now_ms)
{
	unsigned successor = tp_election_successor(election, now_ms);
	enum tp_cause cause = successor != 0 && now_ms >= election->resting_until_ms
				      ? cause_to_leave(election, successor, now_ms)
				      : TP_CAUSES;

	/* One that has been followed is no stopgap any more. */
	if (successor != 0)
		election->own.term += election->own.term % 2;
	election->claims += election->has_rival != has_rival(election, now_ms);
	election->has_rival = has_rival(election, now_ms);
	if (is_outranked(election, now_ms))
		leave(election, 0, TP_CAUSE_SPLIT, now_ms);
	else if (cause != TP_CAUSES)
		leave(election, successor, cause, now_ms);
}

static void step_as_leaving(struct tp_election *election, uint64_t now_ms)
{
	unsigned successor = election->own.successor;

	if (!election->is_relieved && find(election, TP_STANCE_MASTER, now_ms) != 0) {
		election->is_relieved = true;
		election->own.successor = 0;
		election->leaving_until_ms = now_ms + TP_LINGERING_MS;
	}
	if (election->is_relieved) {
		if (now_ms >= election->leaving_until_ms)
			become(election, TP_STANCE_STANDBY, election->own.cause);
	} else if (now_ms >= election->leaving_until_ms ||
		   !tp_election_hears(election, successor, now_ms)) {
		take_over(election, TP_CAUSE_NOT_TAKEN, false);
		election->resting_until_ms = now_ms + RESTING_MS;
	}
}

static bool may_fill_vacancy(const struct tp_election *election, uint64_t now_ms)
{
	unsigned heard = 0;

	for (unsigned member = 0; next_heard(election, &member, now_ms);) {
		if (merit_of(ballot_of(election, member), member) >
		    merit_of(&election->own, election->id))
			return false;
		heard++;
	}
	return !election->own.is_stopping &&
	       (heard + 1 == election->rules.member_count ||
		election->vacancy != TP_CAUSE_NO_MASTER || now_ms >= election->listening_until_ms);
}

static void step_as_standby(struct tp_election *election, uint64_t now_ms)
{
	unsigned leaving = find(election, TP_STANCE_LEAVING, now_ms);

	if (find(election, TP_STANCE_MASTER, now_ms) != 0)
		return;
	if (leaving != 0 && ballot_of(election, leaving)->successor == election->id)
		take_over(election, ballot_of(election, leaving)->cause, false);
	else if (leaving == 0 && may_fill_vacancy(election, now_ms))
		take_over(election, election->vacancy,
			  election->own.table == TP_TABLE_NONE ||
				  election->own.faults > election->master_faults);
}

/* The others' silence means nothing while this member did not run: they may have stood still too.
 */
static void excuse_pause(struct tp_election *election, uint64_t now_ms)
{
	uint64_t pause_ms = now_ms - election->stepped_ms;

	if (pause_ms <= election->rules.dead_ms / 3)
		return;
	for (unsigned member = 1; member <= TP_MOST_MEMBERS; member++)
		if (tp_election_hears(election, member, election->stepped_ms))
			election->others[member].heard_ms =
				MIN(election->others[member].heard_ms + pause_ms, now_ms);
	election->listening_until_ms += pause_ms;
}

void tp_election_step(struct tp_election *election, uint64_t now_ms)
{
	excuse_pause(election, now_ms);
	election->stepped_ms = now_ms;
	election->own.dead_ms = election->rules.dead_ms;
	if (election->own.stance == TP_STANCE_MASTER)
		step_as_master(election, now_ms);
	else if (election->own.stance == TP_STANCE_LEAVING)
		step_as_leaving(election, now_ms);
	else
		step_as_standby(election, now_ms);
	election->wants_to_leave = false;
}
