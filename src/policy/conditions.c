#include "policy/conditions.h"

#include "base/atomic.h"
#include "base/hints.h"
#include "config/schedule.h"
#include "config/user_name.h"

const struct tp_sign_in *tp_person_at(const struct tp_circumstances *circumstances,
				      struct tp_address source)
{
	const struct tp_supposition *supposition = circumstances->occasion.supposition;

	if (!circumstances->may_be_signed_in)
		return NULL;
	if (supposition && supposition->person)
		return supposition->person;
	return tp_people_find(tp_observe(*circumstances->present->people), source);
}

static bool takes(const struct tp_user_match *match, const struct tp_sign_in *person)
{
	if (!person)
		return match->takes_unknown;
	return match->takes_signed_in || tp_name_set_has(&match->users, person->user) ||
	       tp_name_sets_meet(&match->groups, &person->groups);
}

static bool is_on_schedule(const struct tp_conditions *conditions,
			   const struct tp_circumstances *circumstances)
{
	const struct tp_occasion *occasion = &circumstances->occasion;

	if (occasion->supposition && occasion->supposition->moment_s != 0)
		return tp_schedule_runs_at(conditions->schedule, occasion->supposition->moment_s);
	if (conditions->lets_finish && occasion->opened_s != 0)
		return tp_schedule_runs_at(conditions->schedule, occasion->opened_s);
	return tp_load(circumstances->present->running[conditions->schedule->index]);
}

TP_RARE unsigned tp_conditions_unmet(const struct tp_conditions *conditions,
				     const struct tp_circumstances *circumstances,
				     struct tp_address source)
{
	unsigned unmet = 0;

	if (!(conditions->dscps >> circumstances->occasion.dscp & 1))
		unmet |= TP_CONDITION_DSCP;
	if (conditions->schedule && !is_on_schedule(conditions, circumstances))
		unmet |= TP_CONDITION_SCHEDULE;
	if (conditions->users && !takes(conditions->users, tp_person_at(circumstances, source)))
		unmet |= TP_CONDITION_USER;
	return unmet;
}

static bool includes(const struct tp_name_set *wide, const struct tp_name_set *narrow)
{
	for (size_t i = 0; i < narrow->count; i++)
		if (!tp_name_set_has(wide, narrow->names[i]))
			return false;
	return true;
}

static bool covers_users(const struct tp_user_match *wide, const struct tp_user_match *narrow)
{
	static const struct tp_user_match anybody = {.takes_signed_in = true,
						     .takes_unknown = true};

	wide = wide ?: &anybody;
	narrow = narrow ?: &anybody;
	return (wide->takes_unknown || !narrow->takes_unknown) &&
	       (wide->takes_signed_in ||
		(!narrow->takes_signed_in && includes(&wide->users, &narrow->users) &&
		 includes(&wide->groups, &narrow->groups)));
}

bool tp_conditions_cover(const struct tp_conditions *wide, const struct tp_conditions *narrow)
{
	static const struct tp_conditions none = {.dscps = UINT64_MAX};

	wide = wide ?: &none;
	narrow = narrow ?: &none;
	return (narrow->dscps & ~wide->dscps) == 0 && covers_users(wide->users, narrow->users) &&
	       (!wide->schedule ||
		(wide->schedule == narrow->schedule && wide->lets_finish == narrow->lets_finish));
}
