#include "junos/filters/term.h"

#include "junos/values.h"

struct term {
	struct tp_srx_system *system;
	struct tp_srx_file *file;
	const struct tp_srx_node *from;
	enum tp_family family;
};

struct entry {
	struct tp_prefix prefix;
	bool is_excepted;
};

/* False for what is no prefix: a mask, which can have holes, or a list's way to be filled from
 * elsewhere. */
static bool add_entry(const struct term *term, GArray *entries, struct tp_srx_node *node,
		      bool is_excepted)
{
	struct entry entry = {.is_excepted = is_excepted};

	if (strchr(node->word + strcspn(node->word, "/"), '.') ||
	    tp_srx_among(node->word, "apply-path dynamic-db"))
		return false;
	if (tp_srx_spend(term->file, 4, node->line) &&
	    tp_srx_prefix(term->file, node, &entry.prefix) &&
	    entry.prefix.address.family == term->family)
		g_array_append_val(entries, entry);
	return true;
}

static bool add_prefix_list(const struct term *term, GArray *entries, struct tp_srx_node *name,
			    bool is_excepted)
{
	struct tp_srx_node *list = tp_srx_child(
		term->file,
		tp_srx_peek(term->file, term->system->top, "policy-options prefix-list"),
		name->word);

	if (!tp_srx_mark(list))
		tp_srx_undefined(term->file, "prefix list", name);
	for (struct tp_srx_node *node = list ? list->first : NULL; node; node = node->next)
		if (!add_entry(term, entries, node, is_excepted))
			return false;
	return true;
}

/* An entry that cannot be added stays unread, so that the term is known to lack a condition. */
static bool add_each(const struct term *term, GArray *entries, const struct tp_srx_node *list,
		     bool (*add)(const struct term *, GArray *, struct tp_srx_node *, bool))
{
	for (struct tp_srx_node *node = list ? list->first : NULL; node; node = node->next) {
		struct tp_srx_node *except = tp_srx_peek(term->file, node, "except");

		if (!add(term, entries, node, except != NULL))
			return false;
		tp_srx_mark(node);
		tp_srx_mark(except);
	}
	return true;
}

static int by_length(gconstpointer left, gconstpointer right)
{
	return ((const struct entry *)left)->prefix.length -
	       ((const struct entry *)right)->prefix.length;
}

/* The longest prefix decides. */
static void resolve(GArray *entries, struct tp_range_set *set)
{
	struct tp_range_set excepted = {0};

	g_array_sort(entries, by_length);
	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);

		tp_range_set_add(entry->is_excepted ? &excepted : set,
				 tp_prefix_first(entry->prefix), tp_prefix_last(entry->prefix));
		if (i + 1 < entries->len && by_length(entry, entry + 1) == 0)
			continue;
		tp_range_set_normalise(set);
		tp_range_set_normalise(&excepted);
		tp_range_set_subtract(set, &excepted);
		tp_range_set_clear(&excepted);
	}
}

/* Each reader returns whether the term has that condition. */
static bool read_addresses(const struct term *term, const char *side, struct tp_range_set *set)
{
	struct tp_srx_file *file = term->file;
	const struct tp_srx_node *own =
		tp_srx_take(file, term->from, tp_srx_text(file, "%saddress", side));
	const struct tp_srx_node *lists =
		tp_srx_take(file, term->from, tp_srx_text(file, "%sprefix-list", side));
	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));

	if (!add_each(term, entries, own, add_entry) ||
	    !add_each(term, entries, lists, add_prefix_list))
		return false;
	resolve(entries, set);
	return own || lists;
}

static bool read_numbers(const struct term *term, const char *key, struct tp_range_set *set)
{
	struct tp_srx_file *file = term->file;
	const struct tp_srx_node *list = tp_srx_take(file, term->from, key),
				 *except = list ? NULL
						: tp_srx_take(file, term->from,
							      tp_srx_text(file, "%s-except", key));
	bool is_port = g_str_has_suffix(key, "port"), is_type = g_str_has_suffix(key, "type");
	struct tp_range_set listed = {0};
	struct tp_range range;

	TP_SRX_EACH (node, list ?: except)
		if (is_port ? tp_srx_ports(file, node, &range)
		    : is_type
			    ? tp_srx_icmp_types(
				      file, node,
				      term->family == TP_IPV4 ? TP_SRX_ICMP : TP_SRX_ICMPV6, &range)
			    : tp_srx_protocols(file, node, &range))
			tp_range_set_add(&listed, range.first, range.last);
	tp_range_set_normalise(&listed);
	if (except) {
		tp_range_set_add(set, 0, is_port || is_type ? UINT16_MAX : UINT8_MAX);
		tp_range_set_subtract(set, &listed);
	} else {
		tp_range_set_add_all(set, &listed);
	}
	tp_range_set_clear(&listed);
	return list || except;
}

static void keep_protocols(struct tp_srx_box *box, struct tp_range_set *protocols)
{
	for (size_t i = 0; i < protocols->count; i++)
		protocols->ranges[i] = (struct tp_range){
			tp_srx_service_number(protocols->ranges[i].first, 0),
			tp_srx_service_number(protocols->ranges[i].last, UINT16_MAX)};
	tp_srx_intersect(&box->on[TP_SRX_SERVICE], protocols);
}

static void keep(struct tp_srx_box *box, enum tp_srx_axis axis, const struct tp_range_set *set)
{
	if (axis == TP_SRX_SERVICE)
		tp_srx_box_keep_numbers(box, false, set);
	else if (axis == TP_SRX_SOURCE_PORT)
		tp_srx_box_keep_source_ports(box, set);
	else
		tp_srx_intersect(&box->on[axis], set);
}

/* Only the first packet of a TCP session is initial, and all others are established. */
static void keep_flags(const struct term *term, struct tp_srx_box *box, bool of_replies)
{
	bool is_established = tp_srx_take(term->file, term->from, "tcp-established"),
	     is_initial = tp_srx_take(term->file, term->from, "tcp-initial");

	if (is_established || is_initial)
		keep_protocols(box, &(struct tp_range_set){
					    &(struct tp_range){TP_SRX_TCP, TP_SRX_TCP}, 1, 1});
	if (of_replies ? is_initial : is_established)
		tp_range_set_clear(&box->on[TP_SRX_SERVICE]);
}

static struct tp_srx_box *one_way_conditions(const struct term *term, bool of_replies)
{
	static const char *const keys[TP_SRX_AXES] = {"source-", "destination-", "destination-port",
						      "source-port"};
	static const char *const protocol_keys[] = {"protocol", "next-header", "payload-protocol"};
	struct tp_srx_box *box = tp_srx_box_whole(term->family);
	struct tp_range_set set = {0};

	for (enum tp_srx_axis axis = 0; axis < TP_SRX_AXES; axis++, tp_range_set_clear(&set))
		if (axis <= TP_SRX_DESTINATION ? read_addresses(term, keys[axis], &set)
					       : read_numbers(term, keys[axis], &set))
			keep(box, axis, &set);
	for (size_t i = 0; i < G_N_ELEMENTS(protocol_keys); i++, tp_range_set_clear(&set))
		if (read_numbers(term, protocol_keys[i], &set))
			keep_protocols(box, &set);
	if (read_numbers(term, "icmp-type", &set))
		tp_srx_box_keep_numbers(box, true, &set);
	tp_range_set_clear(&set);
	keep_flags(term, box, of_replies);
	return box;
}

/* A condition that either end can meet doubles the boxes. */
static void keep_either(GPtrArray **boxes, enum tp_srx_axis first, const struct tp_range_set *set)
{
	g_autoptr(GPtrArray) before = *boxes;

	*boxes = tp_srx_boxes();
	for (guint i = 0; i < 2 * before->len; i++) {
		struct tp_srx_box *box = tp_srx_box_copy(before->pdata[i / 2]);

		keep(box, first + i % 2, set);
		tp_srx_boxes_add(*boxes, box);
	}
}

GPtrArray *tp_srx_term_boxes(struct tp_srx_system *system, const struct tp_srx_node *from,
			     enum tp_family family, bool of_replies)
{
	const struct term term = {system, system->file, from, family};
	struct tp_range_set addresses = {0}, ports = {0};
	GPtrArray *boxes = tp_srx_boxes();

	tp_srx_boxes_add(boxes, one_way_conditions(&term, of_replies));
	if (read_addresses(&term, "", &addresses))
		keep_either(&boxes, TP_SRX_SOURCE, &addresses);
	if (read_numbers(&term, "port", &ports))
		keep_either(&boxes, TP_SRX_SERVICE, &ports);
	tp_range_set_clear(&addresses);
	tp_range_set_clear(&ports);
	return boxes;
}
