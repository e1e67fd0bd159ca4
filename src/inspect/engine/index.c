#include "inspect/engine/index.h"

#include "base/heap.h"

#include <netinet/in.h>
#include <stdlib.h>

/* Class 0 is for all other ports. */
static const uint16_t class_ports[TP_PORT_CLASSES] = {0, 443, 80, 53, 22};

/* A rule whose sources are fewer than this share of all addresses is a block list. */
static const unsigned listed_share_bits = 6;

struct sorting {
	const struct tp_rule_book *book;
	enum tp_direction direction;
	struct tp_rule_index *index;
	struct tp_rule_list payloads[TP_CARRIERS][TP_PORT_CLASSES];
	struct tp_rule_list *by_view;
};

unsigned tp_port_class(uint16_t server_port)
{
	unsigned class = TP_PORT_CLASSES - 1;

	while (class > 0 && class_ports[class] != server_port)
		class --;
	return class;
}

static bool takes(const struct tp_rule *rule, unsigned transport)
{
	return rule->transport == TP_ANY_TRANSPORT || rule->transport == transport;
}

static bool belongs_in(const struct tp_rule *rule, enum tp_carrier carrier)
{
	switch (carrier) {
	case TP_IN_STREAM:
		return takes(rule, IPPROTO_TCP) && rule->scope != TP_SCOPE_PACKET;
	case TP_IN_SEGMENT:
		return takes(rule, IPPROTO_TCP) && rule->scope == TP_SCOPE_PACKET;
	case TP_IN_UDP:
		return takes(rule, IPPROTO_UDP);
	default:
		return rule->transport != IPPROTO_TCP && rule->transport != IPPROTO_UDP;
	}
}

static void sort_by_payload(struct sorting *sorting, uint32_t number)
{
	const struct tp_rule *rule = &sorting->book->rules[number];
	const struct tp_range_set *ports =
		sorting->direction == TP_TO_SERVER ? rule->destination_ports : rule->source_ports;

	for (enum tp_carrier carrier = 0; carrier < TP_CARRIERS; carrier++) {
		unsigned classes = carrier == TP_IN_OTHER ? 1 : TP_PORT_CLASSES;

		for (unsigned class = 0; class < classes && belongs_in(rule, carrier); class ++)
			if (class == 0 || !ports ||
			    tp_range_set_contains(ports, class_ports[class]))
				tp_rule_list_add(&sorting->payloads[carrier][class], number);
	}
}

static bool is_block_list(const struct tp_address_set *sources)
{
	for (enum tp_family family = 0; sources && family < TP_FAMILIES; family++)
		for (size_t i = 0; i < sources->of[family].count; i++) {
			struct tp_range range = sources->of[family].ranges[i];

			if (range.last - range.first > tp_family_last(family) >> listed_share_bits)
				return false;
		}
	return sources != NULL;
}

static void sort_for_packets(struct tp_rule_index *index, const struct tp_rule *rule,
			     uint32_t number)
{
	if (!is_block_list(rule->sources)) {
		tp_rule_list_add(&index->unsieved_packets, number);
		return;
	}
	tp_rule_list_add(&index->listed, number);
	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		tp_range_set_add_all(&index->listed_sources.of[family], &rule->sources->of[family]);
}

static void sort_unsieved(struct sorting *sorting, uint32_t number)
{
	const struct tp_rule *rule = &sorting->book->rules[number];
	struct tp_rule_index *index = sorting->index;

	if (rule->scope == TP_SCOPE_MESSAGE) {
		for (enum tp_protocol protocol = 0; protocol < TP_PROTOCOLS; protocol++)
			if (rule->protocols >> protocol & 1)
				tp_rule_list_add(&index->unsieved_messages[protocol], number);
		return;
	}
	if (rule->scope == TP_SCOPE_PAYLOAD && takes(rule, IPPROTO_TCP))
		tp_rule_list_add(&index->unsieved_streams, number);
	if (rule->scope != TP_SCOPE_PAYLOAD || rule->transport != IPPROTO_TCP)
		sort_for_packets(index, rule, number);
}

/* A long text is sieved as it comes, which a transform of it does not allow. */
static void sort_rule(struct sorting *sorting, uint32_t number)
{
	const struct tp_literal *literal = &sorting->book->rules[number].literal;
	enum tp_field_name field = tp_view_field(sorting->book, literal->view);

	if (literal->bytes.size == 0 || (field >= TP_FIELD_REQUEST_BODY && literal->view != field))
		sort_unsieved(sorting, number);
	else if (field == TP_FIELD_PAYLOAD)
		sort_by_payload(sorting, number);
	else
		tp_rule_list_add(&sorting->by_view[literal->view], number);
}

static bool build_view(struct sorting *sorting, tp_view_id view, struct tp_databases *databases,
		       struct tp_error *error)
{
	struct tp_rule_index *index = sorting->index;
	const struct tp_rule_list *list = &sorting->by_view[view];
	enum tp_field_name field = tp_view_field(sorting->book, view);

	if (list->count == 0)
		return true;
	if (TP_FIELD_BIT(field) & TP_PIECEWISE_FIELDS)
		return tp_sieve_build(field == TP_FIELD_FILE ? &index->files
							     : &index->request_bodies,
				      sorting->book, list, true, databases, error);

	struct tp_view_sieve *own = &index->views[index->view_count++];

	*own = (struct tp_view_sieve){.view = view, .field = field};
	index->sieved_fields |= TP_FIELD_BIT(field);
	return tp_sieve_build(&own->sieve, sorting->book, list, false, databases, error);
}

bool tp_rule_index_build(struct tp_rule_index *index, const struct tp_rule_book *book,
			 enum tp_direction direction, struct tp_databases *databases,
			 struct tp_error *error)
{
	struct sorting sorting = {
		book, direction, index,
		.by_view = tp_allocate(book->view_count, sizeof(struct tp_rule_list))};
	bool is_built = true;

	index->views = tp_allocate(book->view_count, sizeof(*index->views));
	for (uint32_t i = 0; i < book->rule_count; i++)
		if (book->rules[i].directions >> direction & 1)
			sort_rule(&sorting, i);
	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		tp_range_set_normalise(&index->listed_sources.of[family]);
	for (size_t view = 0; view < book->view_count; view++) {
		is_built = is_built && build_view(&sorting, (tp_view_id)view, databases, error);
		free(sorting.by_view[view].rules);
	}
	for (enum tp_carrier carrier = 0; carrier < TP_CARRIERS; carrier++)
		for (unsigned class = 0; class < TP_PORT_CLASSES; class ++) {
			struct tp_rule_list *list = &sorting.payloads[carrier][class];

			is_built = is_built && tp_sieve_build(&index->payloads[carrier][class],
							      book, list, true, databases, error);
			free(list->rules);
		}
	free(sorting.by_view);
	return is_built;
}

void tp_rule_index_clear(struct tp_rule_index *index)
{
	for (enum tp_carrier carrier = 0; carrier < TP_CARRIERS; carrier++)
		for (unsigned class = 0; class < TP_PORT_CLASSES; class ++)
			tp_sieve_clear(&index->payloads[carrier][class]);
	tp_sieve_clear(&index->request_bodies);
	tp_sieve_clear(&index->files);
	for (size_t i = 0; i < index->view_count; i++)
		tp_sieve_clear(&index->views[i].sieve);
	for (enum tp_protocol protocol = 0; protocol < TP_PROTOCOLS; protocol++)
		free(index->unsieved_messages[protocol].rules);
	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		tp_range_set_clear(&index->listed_sources.of[family]);
	free(index->views);
	free(index->unsieved_packets.rules);
	free(index->unsieved_streams.rules);
	free(index->listed.rules);
}
