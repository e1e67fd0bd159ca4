/* The part of the model that says who, when and how much. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Names as tp_user_name_fold leaves them, in strcmp's order, and each once. */
struct tp_name_set {
	const char **names;
	size_t count;
};

/* A policy's `user`. Any one of these is enough. */
struct tp_user_match {
	struct tp_name_set users, groups;
	bool takes_signed_in, takes_unknown;
};

/* All that the data plane needs of the sign-in page. */
struct tp_portal_config {
	uint16_t port; /* 0 means that there is none. */
	const char *host; /* NULL means the address of the client's interface. */
};

enum {
	TP_DAY_S = 24 * 3600,
};

/* From `start` up to `end`, in seconds on the clock of the schedule's time zone. A weekly period
 * counts from the midnight of each of its days, and any other from that of 1970-01-01. */
struct tp_period {
	int64_t start, end;
	unsigned days; /* Bits from Monday on. 0 unless it is weekly. */
};

struct tp_periods {
	struct tp_period *items;
	size_t count;
};

struct tp_schedule_config {
	const char *name;
	unsigned index; /* In the configuration. */
	struct _GTimeZone *zone;
	struct tp_periods weekly, once, except;
};

enum {
	TP_PRIORITIES = 8, /* 0 is served first. */
	TP_USUAL_PRIORITY = 4,
	TP_DSCPS = 64,
};

/* What one direction of a policy's sessions gets. Rates are bits a second, and 0 means none. */
struct tp_treatment_config {
	uint64_t guaranteed, maximum, per_source;
	uint8_t priority, dscp;
	bool is_shaped, stamps_dscp;
};

/* What a policy asks of a flow besides its packet's addresses and ports. */
struct tp_conditions {
	const struct tp_user_match *users; /* NULL means anybody. */
	const struct tp_schedule_config *schedule; /* NULL means always. */
	bool lets_finish; /* The schedule counts only for the moment at which a session opened. */
	uint64_t dscps; /* A bit for each that the first packet may have. */
};
