/* Tests what a policy asks besides a flow's addresses and ports: who, when and which DSCP. */
#pragma once

#include "policy/people.h"

/* What changes without a commit. Housekeeping writes it, and any core reads it. */
struct tp_present {
	struct tp_people *const *people;
	bool *running; /* By schedule. */
};

/* What is known of a flow besides its tuple. Times are Unix times. */
struct tp_occasion {
	int64_t opened_s; /* 0 for a new flow. */
	uint8_t dscp; /* Of its first packet. */
	const struct tp_supposition *supposition; /* NULL for what is so. */
};

/* For `explain`. What is left at zero is as it really is. */
struct tp_supposition {
	int64_t moment_s;
	const struct tp_sign_in *person;
};

struct tp_circumstances {
	const struct tp_present *present;
	struct tp_occasion occasion;
	bool may_be_signed_in; /* Its source is an address of the default router. */
};

enum tp_condition {
	TP_CONDITION_DSCP = 1 << 0,
	TP_CONDITION_SCHEDULE = 1 << 1,
	TP_CONDITION_USER = 1 << 2,
};

/* NULL if the source is unknown. */
const struct tp_sign_in *tp_person_at(const struct tp_circumstances *circumstances,
				      struct tp_address source);
/* Bits of tp_condition. */
unsigned tp_conditions_unmet(const struct tp_conditions *conditions,
			     const struct tp_circumstances *circumstances,
			     struct tp_address source);
/* Whether `wide` holds whenever `narrow` does. Either may be NULL, which always holds. */
bool tp_conditions_cover(const struct tp_conditions *wide, const struct tp_conditions *narrow);
