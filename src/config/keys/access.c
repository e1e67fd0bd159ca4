/* The keys of schedules, bandwidth and DSCP. */
#include "config/keys/vocabulary.h"

/* clang-format off */

static const struct tp_choice days[] = {
	{"mon", 1 << 0}, {"tue", 1 << 1}, {"wed", 1 << 2}, {"thu", 1 << 3}, {"fri", 1 << 4},
	{"sat", 1 << 5}, {"sun", 1 << 6}, {0},
};

static const struct tp_field weekly[] = {
	OPTIONAL("days", LIST(CHOICE(days, NO_DEFAULT), 1, TP_UNLIMITED),
		 "The days on which it starts. Every day if left out."),
	OPTIONAL("start", TEXT("00:00"), "The time of day at which it starts."),
	OPTIONAL("end", TEXT("24:00"), "The time at which it ends: on the next day, if that is earlier."),
	{0},
};

static const struct tp_field dated[] = {
	REQUIRED("start", ANY_TEXT, "A date, or a date and time, such as 2027-03-01 18:00."),
	REQUIRED("end", ANY_TEXT, "Likewise. A date alone includes the whole of that day."),
	{0},
};

const struct tp_field tp_schedule_keys[] = {
	REQUIRED("time-zone", ANY_TEXT, "The zone of its times, such as Europe/Berlin or UTC."),
	OPTIONAL("weekly", LIST(RECORD(weekly), 1, TP_MAX_PERIODS), "When it runs in every week."),
	OPTIONAL("once", LIST(RECORD(dated), 1, TP_MAX_PERIODS), "When it runs besides."),
	OPTIONAL("except", LIST(RECORD(dated), 1, TP_MAX_PERIODS), "When it does not run after all."),
	DESCRIPTION,
	{0},
};

const struct tp_shape tp_dscp_shape = {
	.kind = TP_SHAPE_EITHER,
	.alternatives = (const struct tp_shape *const[]){
		CHOICE(tp_dscp_names, NO_DEFAULT), INTEGER(0, TP_DSCPS - 1, NO_DEFAULT), NULL},
};

const struct tp_field tp_stamp_keys[] = {
	OPTIONAL("to-server", &tp_dscp_shape, "For the client's packets."),
	OPTIONAL("to-client", &tp_dscp_shape, "For the server's packets."),
	{0},
};

static const struct tp_field share[] = {
	OPTIONAL("guaranteed", ANY_TEXT, "Bits a second that it always gets, such as 10M."),
	OPTIONAL("maximum", ANY_TEXT, "Bits a second that it never exceeds."),
	OPTIONAL("per-source", ANY_TEXT, "Bits a second that no client's address exceeds."),
	OPTIONAL("priority", INTEGER(0, TP_PRIORITIES - 1, TP_USUAL_PRIORITY),
		 "Who gets what is not guaranteed. 0 comes first."),
	{0},
};

const struct tp_field tp_bandwidth_keys[] = {
	OPTIONAL("to-server", RECORD(share), "For the clients' packets."),
	OPTIONAL("to-client", RECORD(share), "For the servers' packets."),
	{0},
};
