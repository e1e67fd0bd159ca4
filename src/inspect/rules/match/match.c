#include "inspect/rules/match.h"

#include "base/heap.h"
#include "inspect/rules/match/header.h"
#include "inspect/rules/match/marks.h"
#include "inspect/rules/match/packet.h"
#include "inspect/rules/match/walk.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
	LEAST_REGEX_STACK = 32 << 10,
	MOST_REGEX_STACK = 512 << 10,
};

_Static_assert(TP_MATCH_NEVER < TP_MATCH_NOT_YET && TP_MATCH_NOT_YET < TP_MATCH_FOUND &&
		       TP_MATCH_FOUND < TP_MATCH_GAVE_UP,
	       "the outcome of alternatives is the greatest of theirs");

struct tp_matcher *tp_matcher_create(void)
{
	struct tp_matcher *matcher = tp_allocate(1, sizeof(*matcher));

	if (!tp_regex_scratch_start(&matcher->regex_scratch)) {
		tp_matcher_destroy(matcher);
		return NULL;
	}
	/* NULL, where machine code is forbidden, selects a default that is then never used. */
	matcher->regex_stack = pcre2_jit_stack_create(LEAST_REGEX_STACK, MOST_REGEX_STACK, NULL);
	pcre2_jit_stack_assign(matcher->regex_scratch.context, NULL, matcher->regex_stack);
	return matcher;
}

void tp_matcher_destroy(struct tp_matcher *matcher)
{
	if (!matcher)
		return;
	tp_regex_scratch_clear(&matcher->regex_scratch);
	pcre2_jit_stack_free(matcher->regex_stack);
	free(matcher);
}

static enum tp_match verdict(bool holds)
{
	return holds ? TP_MATCH_FOUND : TP_MATCH_NEVER;
}

static bool holds(const struct tp_check *check, int64_t value)
{
	return tp_comparison_holds(&check->comparison, (int64_t)(value & ~check->ignored_bits));
}

static int64_t version_bit(int64_t version)
{
	enum {
		SSL_2 = 0x0200,
		SSL_3 = 0x0300,
		TLS_1_3 = 0x0304,
		DRAFT = 0x7f,
		OTHER_BIT = 6
	};

	if (version >> 8 == DRAFT)
		version = TLS_1_3;
	if (version >= SSL_3 && version <= TLS_1_3)
		return 2 << (version - SSL_3);
	return version == SSL_2 || version == SSL_2 >> 8 ? 1 : 1 << OTHER_BIT;
}

static enum tp_match check_message(const struct tp_check *check, const struct tp_subject *subject)
{
	int64_t value;

	if (!subject->message || !(subject->message->settled & TP_FIELD_BIT(check->field)))
		return TP_MATCH_NOT_YET;
	if (!tp_message_number(subject->message, check->field, &value))
		return TP_MATCH_NEVER;
	if (check->quantity == TP_MESSAGE_TLS_VERSIONS)
		value = version_bit(value);
	else if (check->quantity == TP_MESSAGE_SECONDS_LEFT)
		value -= (int64_t)(subject->unix_ms / 1000);
	return verdict(holds(check, value));
}

static bool has_stream_size(const struct tp_check *check, const struct tp_flow_facts *flow)
{
	return flow->transport == IPPROTO_TCP &&
	       ((check->quantity != TP_FLOW_SERVER_BYTES &&
		 holds(check, (int64_t)flow->stream_sizes[TP_TO_SERVER])) ||
		(check->quantity != TP_FLOW_CLIENT_BYTES &&
		 holds(check, (int64_t)flow->stream_sizes[TP_TO_CLIENT])));
}

static enum tp_match run_check(const struct tp_check *check, const struct tp_subject *subject)
{
	int64_t value;

	if (check->quantity == TP_FLOW_ESTABLISHED)
		return verdict(holds(check, subject->flow->is_established));
	if (check->quantity == TP_FLOW_TRANSPORT)
		return verdict(holds(check, subject->flow->transport));
	if (check->quantity <= TP_FLOW_EITHER_BYTES)
		return verdict(has_stream_size(check, subject->flow));
	if (check->quantity <= TP_MESSAGE_SECONDS_LEFT)
		return check_message(check, subject);
	return verdict(tp_packet_quantity(subject, check->quantity, &value) && holds(check, value));
}

/* As in Suricata, an absent buffer fails even a negated test. */
static enum tp_match run_chain(const struct tp_chain *chain, const struct tp_subject *subject,
			       struct tp_matcher *matcher)
{
	enum tp_match best = TP_MATCH_NEVER;
	struct tp_text text = {0};

	if (chain->source != TP_SOURCE_VIEW)
		return tp_packet_header(subject, chain->source, &text.bytes)
			       ? tp_walk_chain(chain, &text, matcher)
			       : TP_MATCH_NEVER;
	for (unsigned index = 0;; index++) {
		enum tp_presence presence =
			subject->text(subject->context, chain->view, index, &text);

		if (presence != TP_PRESENT)
			return presence == TP_AWAITED ? TP_MATCH_NOT_YET : best;

		enum tp_match outcome = tp_walk_chain(chain, &text, matcher);

		best = MAX(best, outcome);
		if (best >= TP_MATCH_FOUND || !chain->has_many_values)
			return best;
	}
}

/* It goes on past a chain that must wait, since a later one may rule the match out. */
static enum tp_match run_chains(const struct tp_rule_tests *tests, const struct tp_subject *subject,
				struct tp_matcher *matcher)
{
	enum tp_match all = TP_MATCH_FOUND;

	for (size_t i = 0; i < tests->chain_count; i++) {
		enum tp_match outcome = run_chain(&tests->chains[i], subject, matcher);

		if (outcome == TP_MATCH_FOUND)
			continue;
		if (outcome != TP_MATCH_NOT_YET || tests->has_variables)
			return outcome;
		all = outcome;
	}
	return all;
}

enum tp_match tp_rule_match(const struct tp_rule *rule, const struct tp_subject *subject,
			    struct tp_matcher *matcher, uint64_t *effort)
{
	const struct tp_rule_tests *tests = rule->tests;
	enum tp_protocol protocol =
		subject->message ? subject->message->protocol : subject->flow->protocol;

	if (!(rule->protocols >> protocol & 1))
		return protocol == TP_PROTOCOL_UNDECIDED ? TP_MATCH_NOT_YET : TP_MATCH_NEVER;
	if (subject->flow->transport == IPPROTO_SCTP && !tp_rule_fits_sctp_packet(rule, subject))
		return TP_MATCH_NEVER;
	for (size_t i = 0; i < tests->check_count; i++) {
		enum tp_match outcome = run_check(&tests->checks[i], subject);

		if (outcome != TP_MATCH_FOUND)
			return outcome;
	}
	if (rule->reads_marks && !tp_marks_allow(rule, subject))
		return TP_MATCH_NOT_YET;
	matcher->step_count = 0;
	matcher->effort = 0;

	enum tp_match outcome = run_chains(tests, subject, matcher);

	*effort += matcher->effort + matcher->step_count;
	return outcome;
}
