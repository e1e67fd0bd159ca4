/* Turns a draft whose options have all been read into a rule. */
#include "inspect/rules/read/draft.h"

#include "inspect/rules/ascii.h"

#define PAYLOAD_BIT TP_FIELD_BIT(TP_FIELD_PAYLOAD)

/* These are written in one case, and a rule may spell them in the other. */
static bool is_hexadecimal(const struct tp_chain *chain)
{
	return chain->source == TP_SOURCE_VIEW &&
	       (chain->view == TP_FIELD_TLS_SERIAL || chain->view == TP_FIELD_TLS_FINGERPRINT ||
		chain->view == TP_FIELD_JA3_HASH || chain->view == TP_FIELD_HASSH_HASH);
}

static void keep_contents(struct tp_draft *draft)
{
	for (size_t i = 0; i < draft->step_count; i++) {
		struct tp_content *content = &draft->steps[i].step.content;

		if (draft->steps[i].step.kind != TP_STEP_CONTENT)
			continue;

		uint8_t *kept = tp_keep(draft->reader->storage, content->bytes, content->size);

		content->ignores_case |= is_hexadecimal(draft->steps[i].chain);
		for (size_t at = 0; content->ignores_case && at < content->size; at++)
			kept[at] = tp_lower(kept[at]);
		content->bytes = kept;
	}
}

static bool is_long(const struct tp_draft *draft, const struct tp_chain *chain)
{
	return chain->source == TP_SOURCE_VIEW &&
	       draft->reader->storage->views.items[chain->view].field >= TP_FIELD_REQUEST_BODY;
}

/* Tests of size go first, as they cost nothing. */
static struct tp_chain keep_chain(struct tp_draft *draft, const struct tp_chain *chain)
{
	struct tp_step steps[TP_MAX_STEPS];
	struct tp_chain kept = *chain;

	for (int wants_sizes = 1; wants_sizes >= 0; wants_sizes--)
		for (size_t i = 0; i < draft->step_count; i++)
			if (draft->steps[i].chain == chain &&
			    (draft->steps[i].step.kind == TP_STEP_SIZE) == wants_sizes)
				steps[kept.step_count++] = draft->steps[i].step;
	tp_plan_steps(steps, kept.step_count,
		      is_long(draft, chain) || chain->source == TP_SOURCE_DECODED);
	kept.steps = tp_keep(draft->reader->storage, steps, kept.step_count * sizeof(*steps));
	return kept;
}

static bool keep_decoded_chain(struct tp_draft *draft)
{
	for (size_t i = 0; i < draft->chain_count; i++) {
		if (draft->chains[i].source == TP_SOURCE_DECODED) {
			struct tp_chain chain = keep_chain(draft, &draft->chains[i]);

			draft->decoder->step.decode.chain =
				tp_keep(draft->reader->storage, &chain, sizeof(chain));
			return true;
		}
	}
	return tp_fail(draft->error, "no base64_data follows base64_decode");
}

/* Whether a test counts from the start of its buffer. */
static bool is_anchored(const struct tp_chain *chain)
{
	for (const struct tp_step *step = chain->steps; step < chain->steps + chain->step_count;
	     step++) {
		if (step->is_relative && step > chain->steps)
			continue;
		if (step->kind == TP_STEP_CONTENT) {
			if (step->content.is_bounded || step->content.skip.constant > 0 ||
			    step->content.skip.variable)
				return true;
		} else if (step->kind != TP_STEP_REGEX || step->regex->is_anchored) {
			return true;
		}
	}
	return false;
}

/* Short buffers go first, as far as variables allow. */
static bool keep_chains(struct tp_draft *draft)
{
	struct tp_chain chains[TP_MAX_CHAINS];
	struct tp_rule_tests *tests = &draft->tests;

	tests->has_variables = draft->variable_count > 0;
	for (int wants_long = 0; wants_long <= 1; wants_long++) {
		for (size_t i = 0; i < draft->chain_count; i++) {
			const struct tp_chain *chain = &draft->chains[i];

			if (chain->source == TP_SOURCE_DECODED ||
			    is_long(draft, chain) != wants_long)
				continue;

			struct tp_chain kept = keep_chain(draft, chain);

			if (kept.step_count == 0) /* Modifiers took its contents elsewhere. */
				continue;
			chains[tests->chain_count++] = kept;
			if (kept.source == TP_SOURCE_VIEW && kept.view == TP_FIELD_PAYLOAD) {
				draft->rule.fields |= PAYLOAD_BIT;
				draft->rule.is_anchored = is_anchored(&kept);
			}
		}
	}
	if (!tp_plan_chains(chains, tests->chain_count))
		return tp_fail(draft->error, "two buffers each need a variable from the other");
	tests->chains =
		tp_keep(draft->reader->storage, chains, tests->chain_count * sizeof(*chains));
	return true;
}

/* Of the rules that a flow decides, Suricata raises these for every packet, which thresholds count.
 */
static bool alerts_on_each_packet(const struct tp_draft *draft)
{
	return draft->rule.action == TP_RULE_ALERT && !draft->rule.is_silent &&
	       !draft->has_protocol_keyword &&
	       (draft->names_protocol || tp_has_negation(draft->tests.sources) ||
		tp_has_negation(draft->tests.destinations));
}

static enum tp_rule_scope scope_of(const struct tp_draft *draft)
{
	const struct tp_rule *rule = &draft->rule;

	if (rule->fields & ~PAYLOAD_BIT)
		return TP_SCOPE_MESSAGE;
	if (draft->tests.chain_count > 0)
		return draft->needs_packet ? TP_SCOPE_PACKET : TP_SCOPE_PAYLOAD;
	if (draft->reads_each_packet || alerts_on_each_packet(draft))
		return TP_SCOPE_PACKET;
	if (draft->names_protocol || draft->has_protocol_keyword)
		return TP_SCOPE_PROTOCOL;
	return rule->directions == TP_BOTH_WAYS ? TP_SCOPE_ADDRESSES : TP_SCOPE_PACKET;
}

/* Rules that only write a mark come first, then those that also read one, then the readers. */
static uint8_t rank_by_marks(const struct tp_draft *draft)
{
	unsigned rank = 0;

	for (int family = 0; family < TP_MARK_FAMILIES; family++) {
		bool reads = draft->reads_family[family];

		rank = rank << 2 | (draft->writes_family[family] ? 3 - reads : reads);
	}
	return (uint8_t)rank;
}

static bool is_coherent(struct tp_draft *draft)
{
	if (draft->rule.sid == 0)
		return tp_fail(draft->error, "the rule has no sid");
	if (draft->needs_packet && draft->rule.fields != 0)
		return tp_fail(draft->error, "it tests both one packet and a protocol's buffer, "
					     "which can span many");
	if (draft->needs_packet && draft->rule.is_stream_only)
		return tp_fail(draft->error, "it tests one packet, but is only for streams");
	return tp_leave_buffer(draft);
}

bool tp_finish_rule(struct tp_draft *draft)
{
	struct tp_rule_storage *storage = draft->reader->storage;
	struct tp_rule_tests *tests = &draft->tests;
	struct tp_rule *rule = &draft->rule;

	if (!is_coherent(draft))
		return false;
	keep_contents(draft);
	if ((draft->decoder && !keep_decoded_chain(draft)) || !keep_chains(draft))
		return false;
	tp_choose_literal(draft);
	rule->scope = scope_of(draft);
	if (!tests->is_bidirectional) {
		rule->sources = tests->sources;
		rule->destinations = tests->destinations;
		rule->source_ports = tests->source_ports;
		rule->destination_ports = tests->destination_ports;
	}
	tests->mark_rank = rank_by_marks(draft);
	tests->checks =
		tp_keep(storage, draft->checks, tests->check_count * sizeof(*tests->checks));
	tests->marks = tp_keep(storage, draft->marks, tests->mark_count * sizeof(*tests->marks));
	rule->tests = tp_keep(storage, tests, sizeof(*tests));
	return true;
}
