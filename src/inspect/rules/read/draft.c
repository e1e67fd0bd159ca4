#include "inspect/rules/read/draft.h"

#include "inspect/rules/ascii.h"

#define HTTP (1 << TP_PROTOCOL_HTTP)
#define DNS (1 << TP_PROTOCOL_DNS)
#define TLS (1 << TP_PROTOCOL_TLS)
#define SSH (1 << TP_PROTOCOL_SSH)
#define QUIC (1 << TP_PROTOCOL_QUIC)

/* Where fields occur. Each row reaches from the field after that of the row above. */
static const struct field_group {
	enum tp_field_name last;
	unsigned protocols, directions;
} field_groups[] = {
	{TP_FIELD_HTTP_REFERER, HTTP, TP_REQUESTS},
	{TP_FIELD_HTTP_LOCATION, HTTP, TP_RESPONSES},
	{TP_FIELD_FILE_NAME, HTTP, TP_BOTH_WAYS},
	{TP_FIELD_DNS_QUERY, DNS, TP_REQUESTS},
	{TP_FIELD_DNS_OPCODE, DNS, TP_BOTH_WAYS},
	{TP_FIELD_TLS_SERVER_NAME, TLS, TP_REQUESTS},
	{TP_FIELD_TLS_CERTIFICATE, TLS, TP_BOTH_WAYS},
	{TP_FIELD_TLS_NOT_AFTER, TLS, TP_RESPONSES},
	{TP_FIELD_JA3_HASH, TLS | QUIC, TP_BOTH_WAYS},
	{TP_FIELD_HASSH_HASH, SSH, TP_BOTH_WAYS},
	{TP_FIELD_QUIC_SERVER_NAME, QUIC, TP_REQUESTS},
	{TP_FIELD_QUIC_VERSION, QUIC, TP_BOTH_WAYS},
	{TP_FIELD_REQUEST_BODY, HTTP, TP_REQUESTS},
	{TP_FIELD_FILE, HTTP, TP_BOTH_WAYS},
	{TP_FIELD_PAYLOAD, TP_ANY_PROTOCOL, TP_BOTH_WAYS},
};

static const tp_field_set repeated_fields =
	TP_FIELD_BIT(TP_FIELD_HTTP_EACH_HEADER) | TP_FIELD_BIT(TP_FIELD_FILE_NAME) |
	TP_FIELD_BIT(TP_FIELD_DNS_QUERY) | TP_FIELD_BIT(TP_FIELD_TLS_CERTIFICATE) |
	TP_FIELD_BIT(TP_FIELD_FILE);

bool tp_limit_directions(struct tp_draft *draft, unsigned directions)
{
	draft->rule.directions &= directions;
	return draft->rule.directions != 0 ||
	       tp_fail(draft->error, "it is for traffic to the %s, unlike the rest of the rule",
		       directions == TP_REQUESTS ? "server" : "client");
}

bool tp_limit_protocols(struct tp_draft *draft, unsigned protocols)
{
	draft->rule.protocols &= protocols;
	return draft->rule.protocols != 0 ||
	       tp_fail(draft->error, "it is for another protocol than the rest of the rule");
}

bool tp_limit_to_field(struct tp_draft *draft, enum tp_field_name field)
{
	const struct field_group *group = field_groups;

	while (group->last < field)
		group++;
	if ((field == TP_FIELD_FILE || field == TP_FIELD_FILE_NAME) &&
	    !(draft->rule.protocols & HTTP))
		return tp_fail(draft->error, "files are read only from HTTP");
	if (field != TP_FIELD_PAYLOAD)
		draft->rule.fields |= TP_FIELD_BIT(field);
	return tp_limit_protocols(draft, group->protocols) &&
	       tp_limit_directions(draft, group->directions);
}

bool tp_add_check(struct tp_draft *draft, struct tp_check check)
{
	if (draft->tests.check_count == TP_MAX_CHECKS)
		return tp_fail(draft->error, "a rule compares at most %d numbers", TP_MAX_CHECKS);
	draft->checks[draft->tests.check_count++] = check;
	return true;
}

static struct tp_chain *add_chain(struct tp_draft *draft, struct tp_chain chain)
{
	if (draft->chain_count == TP_MAX_CHAINS) {
		tp_fail(draft->error, "a rule reads at most %d buffers", TP_MAX_CHAINS);
		return NULL;
	}
	draft->chains[draft->chain_count] = chain;
	return &draft->chains[draft->chain_count++];
}

static struct tp_chain *find_or_add_chain(struct tp_draft *draft, struct tp_chain chain)
{
	for (size_t i = draft->chain_count; i-- > 0;)
		if (draft->chains[i].source == chain.source && draft->chains[i].view == chain.view)
			return &draft->chains[i];
	return add_chain(draft, chain);
}

static struct tp_chain view_chain(const struct tp_draft *draft, tp_view_id id)
{
	const struct tp_view *view = &draft->reader->storage->views.items[id];

	return (struct tp_chain){
		.view = id,
		.has_many_values = repeated_fields & TP_FIELD_BIT(view->field),
		.needs_whole = view->needs_whole,
	};
}

struct tp_chain *tp_field_chain(struct tp_draft *draft, enum tp_field_name field)
{
	return tp_limit_to_field(draft, field) ? find_or_add_chain(draft, view_chain(draft, field))
					       : NULL;
}

/* To name a buffer again goes on with its chain, unless another of its values could be meant. */
static struct tp_chain *start_sticky_chain(struct tp_draft *draft)
{
	struct tp_chain chain = draft->buffer;

	if (chain.source == TP_SOURCE_VIEW)
		chain = view_chain(draft, chain.view);
	if (chain.has_many_values || chain.view >= TP_FIELDS)
		return add_chain(draft, chain);
	return find_or_add_chain(draft, chain);
}

struct tp_chain *tp_current_chain(struct tp_draft *draft, bool follows_last_step)
{
	if (draft->is_sticky) {
		if (!draft->sticky_chain)
			draft->sticky_chain = start_sticky_chain(draft);
		return draft->sticky_chain;
	}
	if (follows_last_step && draft->last_step)
		return &draft->chains[draft->last_step->chain - draft->chains];
	return tp_field_chain(draft, TP_FIELD_PAYLOAD);
}

bool tp_leave_buffer(struct tp_draft *draft)
{
	if (draft->is_sticky && !draft->sticky_chain)
		return tp_fail(draft->error, "a buffer is named, but no test of it follows");
	draft->is_sticky = false;
	draft->sticky_chain = NULL;
	return true;
}

struct tp_draft_step *tp_add_step(struct tp_draft *draft, const struct tp_chain *chain,
				  struct tp_step step)
{
	if (!chain)
		return NULL;
	if (draft->step_count == TP_MAX_STEPS) {
		tp_fail(draft->error, "a rule has at most %d tests of buffers", TP_MAX_STEPS);
		return NULL;
	}

	struct tp_draft_step *added = &draft->steps[draft->step_count++];

	*added = (struct tp_draft_step){.step = step, .chain = chain};
	if (step.kind != TP_STEP_SIZE)
		draft->last_step = added;
	return added;
}

bool tp_read_operand(struct tp_draft *draft, const char *text, int32_t least,
		     struct tp_operand *operand)
{
	int64_t number;

	if (!text || !tp_is_letter(text[0])) {
		if (!tp_read_integer(text, least, INT32_MAX, &number, draft->error))
			return false;
		*operand = (struct tp_operand){.constant = (int32_t)number};
		return true;
	}
	for (size_t i = draft->variable_count; i > 0; i--) {
		if (strcmp(draft->variables[i - 1], text) == 0) {
			*operand = (struct tp_operand){.variable = (uint8_t)i};
			return true;
		}
	}
	tp_fail(draft->error, "no byte_extract or byte_math before it sets \"%.64s\"", text);
	return false;
}
