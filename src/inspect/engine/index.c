#include "inspect/engine/index.h"

#include "base/heap.h"

#include <netinet/in.h>
#include <stdlib.h>

/* Class 0 is for all other ports. */
static const uint16_t class_ports[TP_PORT_CLASSES] = {0, 443, 80, 53, 22};

/* A rule with no more than this share of all addresses at one end is a block list. */
static const double block_list_share = 1.0 / 16;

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

/* Of all addresses of a family. */
static double share_of(const struct tp_address_set *addresses)
{
	double share = addresses ? 0 : TP_FAMILIES;

	for (enum tp_family family = 0; addresses && family < TP_FAMILIES; family++)
		for (size_t i = 0; i < addresses->of[family].count; i++) {
			struct tp_range range = addresses->of[family].ranges[i];

			share += ((double)(range.last - range.first) + 1) /
				 (double)tp_family_last(family);
		}
	return share;
}

static void sort_for_packets(struct tp_rule_index *index, const struct tp_rule *rule,
			     uint32_t number)
{
	double sources = share_of(rule->sources), destinations = share_of(rule->destinations);

	if (sources > block_list_share && destinations > block_list_share)
		tp_rule_list_add(&index->unsieved_packets, number);
	else if (sources < destinations)
		tp_address_index_add(&index->by_source, rule->sources, number);
	else
		tp_address_index_add(&index->by_destination, rule->destinations, number);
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
	tp_address_index_seal(&index->by_source);
	tp_address_index_seal(&index->by_destination);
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
	tp_address_index_clear(&index->by_source);
	tp_address_index_clear(&index->by_destination);
	free(index->views);
	free(index->unsieved_packets.rules);
	free(index->unsieved_streams.rules);
}
