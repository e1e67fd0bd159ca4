/* The keywords by which rules leave marks for each other: flowbits, flowint, xbits and hostbits. */
#include "inspect/rules/read/draft.h"

#include "base/hash.h"
#include "inspect/rules/ascii.h"

enum {
	NO_ALERT = -1,
	XBIT_SECONDS = 30,
	HOSTBIT_SECONDS = 300,
};

enum {
	LESS = 1,
	EQUAL = 2,
	GREATER = 4,
};

static const struct tp_word bit_verbs[] = {
	{"isset", TP_MARK_IS_SET},
	{"isnotset", TP_MARK_IS_NOT_SET},
	{"set", TP_MARK_SET},
	{"unset", TP_MARK_UNSET},
	{"toggle", TP_MARK_TOGGLE},
	{"noalert", NO_ALERT},
	{0},
};

/* Each family has names of its own. */
static uint64_t hash_name(const char *name, enum tp_mark_family family)
{
	return tp_scatter(tp_name_hash(tp_name(name)) + family) | 1;
}

static bool add_use(struct tp_draft *draft, enum tp_mark_family family, const char *name,
		    struct tp_mark_use use)
{
	bool writes = use.verb >= TP_MARK_SET;

	if (!name || !*name)
		return tp_fail(draft->error, "a name is missing");
	if (draft->tests.mark_count == TP_MAX_MARK_USES)
		return tp_fail(draft->error, "a rule uses at most %d marks", TP_MAX_MARK_USES);
	use.name = hash_name(name, family);
	draft->marks[draft->tests.mark_count++] = use;
	(writes ? draft->writes_family : draft->reads_family)[family] = true;
	*(writes ? &draft->rule.writes_marks : &draft->rule.reads_marks) = true;
	draft->reads_each_packet |=
		family == TP_FLOW_INTEGERS || (family == TP_FLOW_BITS && use.verb != TP_MARK_SET);
	return true;
}

static bool read_flow_bits(struct tp_draft *draft, char *names, struct tp_mark_use use)
{
	if (names && strchr(names, ','))
		return tp_fail(draft->error, "it takes one name, and no group");
	do {
		const char *name = tp_cut(&names, use.verb < TP_MARK_SET ? "|" : "");

		use.or_next = names;
		if (!add_use(draft, TP_FLOW_BITS, name, use))
			return false;
	} while (names);
	return true;
}

static bool read_xbit_setting(struct tp_draft *draft, char *text, struct tp_mark_use *use)
{
	static const struct tp_word tracks[] = {
		{"ip_src", TP_TRACK_SOURCE},
		{"ip_dst", TP_TRACK_DESTINATION},
		{"ip_pair", TP_TRACK_PAIR},
		{0},
	};
	int track;

	if (tp_take(&text, "expire"))
		return tp_read_u32(text, 1, UINT32_MAX, &use->value, draft->error);
	if (!tp_take(&text, "track"))
		return tp_fail(draft->error, "\"%.64s\" is neither track nor expire", text);
	if (!tp_read_word(tracks, text, &track, draft->error))
		return false;
	use->track = (uint8_t)track;
	return true;
}

static bool read_xbit(struct tp_draft *draft, char *rest, struct tp_mark_use use)
{
	const char *name = tp_cut(&rest, ",");

	use.value = XBIT_SECONDS;
	while (rest)
		if (!read_xbit_setting(draft, tp_cut(&rest, ","), &use))
			return false;
	if (use.track == TP_TRACK_FLOW)
		return tp_fail(draft->error, "it needs a name and a track");
	return add_use(draft, use.track == TP_TRACK_PAIR ? TP_PAIR_BITS : TP_HOST_BITS, name, use);
}

static bool read_host_bit(struct tp_draft *draft, char *rest, struct tp_mark_use use)
{
	static const struct tp_word ends[] = {
		{"src", TP_TRACK_SOURCE}, {"dst", TP_TRACK_DESTINATION}, {0}};
	const char *name = tp_cut(&rest, ",");
	int track = TP_TRACK_SOURCE;

	if (rest && !tp_read_word(ends, tp_trim(rest), &track, draft->error))
		return false;
	use.track = (uint8_t)track;
	use.value = HOSTBIT_SECONDS;
	return add_use(draft, TP_HOST_BITS, name, use);
}

static bool read_bits(struct tp_draft *draft, char *value, int family)
{
	int verb;

	if (!tp_read_word(bit_verbs, tp_cut(&value, ","), &verb, draft->error))
		return false;
	if (verb == NO_ALERT) {
		draft->rule.is_silent = true;
		return !value || tp_fail(draft->error, "noalert takes no name");
	}

	struct tp_mark_use use = {.verb = (uint8_t)verb};

	if (family == TP_FLOW_BITS)
		return read_flow_bits(draft, value, use);
	return family == TP_HOST_BITS ? read_host_bit(draft, value, use)
				      : read_xbit(draft, value, use);
}

static bool read_integer(struct tp_draft *draft, char *value, int family)
{
	/* The orders for which a comparison holds are above the verb. */
	static const struct tp_word verbs[] = {
		{"=", TP_MARK_SET},
		{"+", TP_MARK_ADD},
		{"-", TP_MARK_SUBTRACT},
		{"==", TP_MARK_COMPARE | EQUAL << 8},
		{"!=", TP_MARK_COMPARE | (LESS | GREATER) << 8},
		{"<", TP_MARK_COMPARE | LESS << 8},
		{"<=", TP_MARK_COMPARE | (LESS | EQUAL) << 8},
		{">", TP_MARK_COMPARE | GREATER << 8},
		{">=", TP_MARK_COMPARE | (GREATER | EQUAL) << 8},
		{"isset", TP_MARK_IS_SET},
		{"notset", TP_MARK_IS_NOT_SET},
		{"isnotset", TP_MARK_IS_NOT_SET},
		{0},
	};
	const char *name = tp_cut(&value, ",");
	int meaning;

	if (!tp_read_word(verbs, tp_cut(&value, ","), &meaning, draft->error))
		return false;

	struct tp_mark_use use = {.verb = (uint8_t)meaning, .orders = (uint8_t)(meaning >> 8)};
	const char *other = tp_cut(&value, "");

	if (use.verb < TP_MARK_COMPARE) {
		if (other)
			return tp_fail(draft->error, "isset and notset take no number");
	} else if (other && tp_is_letter(other[0])) {
		use.other_name = hash_name(other, family);
	} else if (!tp_read_u32(other, 0, UINT32_MAX, &use.value, draft->error)) {
		return false;
	}
	return add_use(draft, family, name, use);
}

const struct tp_keyword tp_mark_keywords[] = {
	{"flowbits", read_bits, TP_WITH_VALUE, TP_FLOW_BITS},
	{"hostbits", read_bits, TP_WITH_VALUE, TP_HOST_BITS},
	{"xbits", read_bits, TP_WITH_VALUE, TP_PAIR_BITS},
	{"flowint", read_integer, TP_WITH_VALUE, TP_FLOW_INTEGERS},
	{0},
};
