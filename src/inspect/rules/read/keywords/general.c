/* The keywords that name and describe a rule, and those that say when it alerts. */
#include "inspect/rules/read/draft.h"

#include <stdlib.h>

/* The release of Suricata whose language this is, as read_version counts. */
#define LANGUAGE_VERSION INT64_C(7000010)

static bool read_message(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	char *out;

	if (!tp_unquote(&value, draft->error))
		return false;
	out = value;
	for (const char *at = value; *at; at++) {
		if (*at == '\\' && at[1] && strchr(":;\\\"", at[1]))
			at++;
		*out++ = *at;
	}
	*out = '\0';
	draft->rule.message = tp_keep_text(draft->reader->storage, value);
	return true;
}

static bool read_sid(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	if (draft->rule.sid != 0)
		return tp_fail(draft->error, "the rule has one already");
	return tp_read_u32(value, 1, UINT32_MAX, &draft->rule.sid, draft->error);
}

static bool read_gid(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	return tp_read_u32(value, 0, UINT32_MAX, &draft->rule.gid, draft->error);
}

static bool read_revision(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	return tp_read_u32(value, 0, UINT32_MAX, &draft->rule.revision, draft->error);
}

static bool read_priority(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	uint32_t priority;

	if (!tp_read_u32(value, 0, UINT8_MAX, &priority, draft->error))
		return false;
	draft->rule.priority = (uint8_t)priority;
	draft->has_priority = true;
	return true;
}

static bool read_class(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	const struct tp_class *class = tp_classes_use(&draft->reader->classes, value);

	draft->rule.class_name = class->name;
	draft->rule.category = class->category;
	if (!draft->has_priority)
		draft->rule.priority = class->priority;
	return true;
}

/* It has no bearing on what matches, nor on what a match does to traffic. */
static bool read_remark(struct tp_draft *draft TP_UNUSED, char *value TP_UNUSED,
			int detail TP_UNUSED)
{
	return true;
}

static bool read_silence(struct tp_draft *draft, char *value TP_UNUSED, int is_silent)
{
	draft->rule.is_silent = is_silent;
	return true;
}

static bool read_threshold_setting(struct tp_draft *draft, char *name)
{
	enum {
		TYPE,
		TRACK,
		COUNT,
		SECONDS
	};
	static const struct tp_word names[] = {
		{"type", TYPE}, {"track", TRACK}, {"count", COUNT}, {"seconds", SECONDS}, {0}};
	static const struct tp_word kinds[] = {{"limit", TP_LIMIT},
					       {"threshold", TP_EVERY_COUNT},
					       {"both", TP_ONCE_AT_COUNT},
					       {0}};
	static const struct tp_word tracks[] = {
		{"by_src", TP_TRACK_SOURCE},
		{"by_dst", TP_TRACK_DESTINATION},
		{"by_both", TP_TRACK_PAIR},
		{"by_rule", TP_TRACK_RULE},
		{0},
	};
	struct tp_threshold *threshold = &draft->tests.threshold;
	const char *value = tp_cut_value(name);
	int setting, meaning;

	if (!tp_read_word(names, name, &setting, draft->error))
		return false;
	if (setting == COUNT || setting == SECONDS)
		return tp_read_u32(value, 1, UINT32_MAX,
				   setting == COUNT ? &threshold->count : &threshold->seconds,
				   draft->error);
	if (setting == TYPE && threshold->kind != TP_NO_THRESHOLD)
		return tp_fail(draft->error, "it has a type already");
	if (!tp_read_word(setting == TYPE ? kinds : tracks, value, &meaning, draft->error))
		return false;
	*(setting == TYPE ? &threshold->kind : &threshold->track) = (uint8_t)meaning;
	return true;
}

static bool read_threshold(struct tp_draft *draft, char *value, int kind)
{
	struct tp_threshold *threshold = &draft->tests.threshold;

	if (threshold->kind != TP_NO_THRESHOLD)
		return tp_fail(draft->error,
			       "a rule has at most one threshold or detection_filter");
	threshold->kind = (uint8_t)kind;
	while (value)
		if (!read_threshold_setting(draft, tp_cut(&value, ",")))
			return false;
	if (threshold->kind == TP_NO_THRESHOLD)
		return tp_fail(draft->error, "it needs a type");
	if (threshold->track == TP_TRACK_FLOW || threshold->count == 0 || threshold->seconds == 0)
		return tp_fail(draft->error, "it needs track, count and seconds");
	return true;
}

/* 7.0.3 is 7000003, and 8 is 8000000. */
static bool read_version(const char *text, int64_t least TP_UNUSED, int64_t most TP_UNUSED,
			 int64_t *version, struct tp_error *error)
{
	char *end = (char *)text;

	*version = 0;
	for (int part = 0; part < 3; part++)
		*version = *version * 1000 + strtoul(end + (*end == '.'), &end, 10) % 1000;
	return (end > text && !*end) || tp_fail(error, "\"%.64s\" is not a version", text);
}

/* Such as ">= 7.0.3 < 8". */
static bool read_version_bounds(struct tp_draft *draft, char *text, bool *is_met)
{
	*is_met = true;
	do {
		char *next = text + strspn(text, "<>=! \t");
		struct tp_comparison comparison;

		next += strcspn(next, " \t");
		if (*next)
			*next++ = '\0';
		if (!tp_read_comparison(text, read_version, 0, &comparison, draft->error))
			return false;
		*is_met &= tp_comparison_holds(&comparison, LANGUAGE_VERSION);
		text = tp_trim(next);
	} while (*text);
	return true;
}

static bool read_requirement(struct tp_draft *draft, char *text)
{
	bool is_met = false;

	if (tp_take(&text, "version")) {
		while (text && !is_met)
			if (!read_version_bounds(draft, tp_cut(&text, "|"), &is_met))
				return false;
		return is_met || tp_fail(draft->error, "it is not for Suricata 7.0.10's language");
	}
	if (tp_take(&text, "feature"))
		is_met = strcmp(text, "ja3") == 0;
	else if (tp_take(&text, "keyword"))
		is_met = tp_index_find(&draft->reader->keywords, tp_name(text));
	return is_met || tp_fail(draft->error, "\"%.64s\" is not supported", text);
}

static bool read_requirements(struct tp_draft *draft, char *value, int detail TP_UNUSED)
{
	while (value)
		if (!read_requirement(draft, tp_cut(&value, ",")))
			return false;
	return true;
}

const struct tp_keyword tp_general_keywords[] = {
	{"msg", read_message, TP_WITH_VALUE, 0},
	{"sid", read_sid, TP_WITH_VALUE, 0},
	{"gid", read_gid, TP_WITH_VALUE, 0},
	{"rev", read_revision, TP_WITH_VALUE, 0},
	{"priority", read_priority, TP_WITH_VALUE, 0},
	{"classtype", read_class, TP_WITH_VALUE, 0},
	{"reference", read_remark, TP_WITH_VALUE, 0},
	{"metadata", read_remark, TP_WITH_VALUE, 0},
	{"target", read_remark, TP_WITH_VALUE, 0},
	{"prefilter", read_remark, TP_BARE, 0},
	{"rawbytes", read_remark, TP_BARE, 0},
	{"noalert", read_silence, TP_BARE, true},
	{"alert", read_silence, TP_BARE, false},
	{"threshold", read_threshold, TP_WITH_VALUE, TP_NO_THRESHOLD},
	{"detection_filter", read_threshold, TP_WITH_VALUE, TP_PAST_COUNT},
	{"requires", read_requirements, TP_WITH_VALUE, 0},
	{0},
};
