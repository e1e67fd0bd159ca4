#include "inspect/rules/read/sets.h"

#include "base/heap.h"
#include "config/storage.h"
#include "inspect/rules/read/set_items.h"
#include "inspect/rules/read/words.h"

#include <stdlib.h>

enum {
	MAX_NESTING = 64,
	PORTS = TP_IPV4, /* Ports take the place of the first family. */
};

static const struct tp_rule_variable defaults[] = {
	{"HOME_NET", "[192.168.0.0/16,10.0.0.0/8,172.16.0.0/12]"},
	{"EXTERNAL_NET", "!$HOME_NET"},
	{"AIM_SERVERS", "$EXTERNAL_NET"},
	{"DC_SERVERS", "$HOME_NET"},
	{"DNP3_CLIENT", "$HOME_NET"},
	{"DNP3_SERVER", "$HOME_NET"},
	{"DNS_SERVERS", "$HOME_NET"},
	{"ENIP_CLIENT", "$HOME_NET"},
	{"ENIP_SERVER", "$HOME_NET"},
	{"HTTP_SERVERS", "$HOME_NET"},
	{"MODBUS_CLIENT", "$HOME_NET"},
	{"MODBUS_SERVER", "$HOME_NET"},
	{"SMTP_SERVERS", "$HOME_NET"},
	{"SQL_SERVERS", "$HOME_NET"},
	{"TELNET_SERVERS", "$HOME_NET"},
	{"DNP3_PORTS", "20000"},
	{"FILE_DATA_PORTS", "[$HTTP_PORTS,110,143]"},
	{"FTP_PORTS", "21"},
	{"GENEVE_PORTS", "6081"},
	{"HTTP_PORTS", "80"},
	{"MODBUS_PORTS", "502"},
	{"ORACLE_PORTS", "1521"},
	{"SHELLCODE_PORTS", "!80"},
	{"SSH_PORTS", "22"},
	{"TEREDO_PORTS", "3544"},
	{"VXLAN_PORTS", "4789"},
};

struct list {
	struct tp_address_set named, negated;
};

struct kept_set {
	struct tp_address_set set;
	bool has_negation;
};

struct tp_set_variable {
	struct tp_rule_variable text;
	bool is_being_read, is_read[TP_SET_KINDS];
	struct list lists[TP_SET_KINDS];
};

struct walk {
	struct tp_sets *sets;
	enum tp_set_kind kind;
	unsigned depth;
	struct tp_error *error;
};

static const struct tp_address_set everything; /* Only its address is used. */

static void clear_list(struct list *list)
{
	for (int family = 0; family < TP_FAMILIES; family++) {
		tp_range_set_clear(&list->named.of[family]);
		tp_range_set_clear(&list->negated.of[family]);
	}
}

static void add_all(struct tp_address_set *set, const struct tp_address_set *more)
{
	for (int family = 0; family < TP_FAMILIES; family++)
		tp_range_set_add_all(&set->of[family], &more->of[family]);
}

static void add_everything(struct tp_address_set *set, enum tp_set_kind kind)
{
	if (kind == TP_PORT_SET) {
		tp_range_set_add(&set->of[PORTS], 0, UINT16_MAX);
		return;
	}
	for (int family = 0; family < TP_FAMILIES; family++)
		tp_range_set_add(&set->of[family], 0, tp_family_last(family));
}

static bool is_empty(const struct tp_address_set *set)
{
	return set->of[TP_IPV4].count == 0 && set->of[TP_IPV6].count == 0;
}

static bool is_full(const struct tp_range_set *set, tp_u128 last)
{
	return set->count == 1 && set->ranges[0].first == 0 && set->ranges[0].last == last;
}

static void normalise(struct list *list)
{
	for (int family = 0; family < TP_FAMILIES; family++) {
		tp_range_set_normalise(&list->named.of[family]);
		tp_range_set_normalise(&list->negated.of[family]);
	}
}

/* Leaves what the list means in `named`. */
static void settle(struct list *list, enum tp_set_kind kind)
{
	if (is_empty(&list->named))
		add_everything(&list->named, kind);
	normalise(list);
	for (int family = 0; family < TP_FAMILIES; family++)
		tp_range_set_subtract(&list->named.of[family], &list->negated.of[family]);
}

static bool add_text(struct walk walk, struct list *list, const char *text);
static bool add_items(struct walk walk, struct list *list, char *text);

static bool add_variable(struct walk walk, struct list *list, const char *name)
{
	struct tp_set_variable *variable =
		(struct tp_set_variable *)tp_index_find(&walk.sets->by_variable, tp_name(name));

	if (!variable)
		return tp_fail(walk.error, "$%.64s is not defined; set it in ips.variables", name);
	if (variable->is_being_read)
		return tp_fail(walk.error, "$%.64s is defined by itself", name);

	struct list *known = &variable->lists[walk.kind];

	if (!variable->is_read[walk.kind]) {
		clear_list(known);
		variable->is_being_read = true;
		variable->is_read[walk.kind] = add_text(walk, known, variable->text.value);
		variable->is_being_read = false;
		normalise(known);
	}
	add_all(&list->named, &known->named);
	add_all(&list->negated, &known->negated);
	return variable->is_read[walk.kind];
}

static bool add_negated(struct walk walk, struct list *list, char *text)
{
	struct list inner = {0};
	bool is_read = add_items(walk, &inner, text);

	settle(&inner, walk.kind);
	add_all(&list->negated, &inner.named);
	clear_list(&inner);
	return is_read;
}

static bool add_item(struct walk walk, struct list *list, char *text)
{
	size_t size = strlen(text);

	if (text[0] == '!')
		return add_negated(walk, list, text + 1);
	if (text[0] == '$')
		return add_variable(walk, list, text + 1);
	if (text[0] == '[' && text[size - 1] == ']') {
		text[size - 1] = '\0';
		return add_items(walk, list, text + 1);
	}
	if (strcasecmp(text, "any") == 0) {
		add_everything(&list->named, walk.kind);
		return true;
	}
	if (walk.kind == TP_PORT_SET)
		return tp_add_port_item(&list->named.of[PORTS], text, walk.error);
	return tp_add_address_item(&list->named, text, walk.error);
}

static bool add_items(struct walk walk, struct list *list, char *text)
{
	int brackets = 0;

	if (++walk.depth > MAX_NESTING)
		return tp_fail(walk.error, "lists and variables nest more than %d deep",
			       MAX_NESTING);
	for (char *at = text; *at && brackets >= 0; at++) {
		brackets += (*at == '[') - (*at == ']');
		if (*at == ',' && brackets == 0) {
			*at = '\0';
			if (!add_item(walk, list, tp_trim(text)))
				return false;
			text = at + 1;
		}
	}
	if (brackets != 0)
		return tp_fail(walk.error, "the brackets of a list do not pair up");
	return add_item(walk, list, tp_trim(text));
}

static bool add_text(struct walk walk, struct list *list, const char *text)
{
	char *copy = tp_format("%s", text);
	bool is_read = add_items(walk, list, copy);

	free(copy);
	return is_read;
}

/* It may take the named ranges out of `list`. */
static const struct tp_address_set *keep(struct tp_sets *sets, enum tp_set_kind kind,
					 struct list *list)
{
	struct tp_address_set *set = &list->named;
	const struct tp_range_set *first = &set->of[PORTS];
	struct tp_bytes ranges = {(uint8_t *)first->ranges, first->count * sizeof(*first->ranges)};

	if (kind == TP_PORT_SET ? is_full(first, UINT16_MAX)
				: is_full(first, tp_family_last(TP_IPV4)) &&
					  is_full(&set->of[TP_IPV6], tp_family_last(TP_IPV6)))
		return &everything;

	const struct tp_address_set *kept =
		kind == TP_PORT_SET ? tp_index_find(&sets->by_ranges, ranges) : NULL;

	if (kept)
		return kept;
	for (int family = 0; family < TP_FAMILIES; family++)
		tp_storage_seal(sets->storage->blocks, &set->of[family]);
	kept = tp_keep(sets->storage, &(struct kept_set){*set, !is_empty(&list->negated)},
		       sizeof(struct kept_set));
	if (kind == TP_PORT_SET)
		tp_index_put(&sets->by_ranges, ranges, kept);
	*set = (struct tp_address_set){0};
	return kept;
}

static const struct tp_address_set *read_set(struct tp_sets *sets, enum tp_set_kind kind,
					     const char *text, struct tp_error *error)
{
	const struct tp_address_set *set = tp_index_find(&sets->by_text[kind], tp_name(text));
	struct list list = {0};

	if (set)
		return set;
	if (add_text((struct walk){sets, kind, 0, error}, &list, text)) {
		settle(&list, kind);
		if (is_empty(&list.named))
			tp_fail(error, "%.64s leaves nothing to match", text);
		else
			set = keep(sets, kind, &list);
	}
	if (set)
		tp_index_put(&sets->by_text[kind], tp_name(text), set);
	clear_list(&list);
	return set;
}

bool tp_read_rule_addresses(struct tp_sets *sets, const char *text,
			    const struct tp_address_set **set, struct tp_error *error)
{
	const struct tp_address_set *found = read_set(sets, TP_ADDRESS_SET, text, error);

	*set = found == &everything ? NULL : found;
	return found;
}

bool tp_has_negation(const struct tp_address_set *set)
{
	return set && ((const struct kept_set *)set)->has_negation;
}

bool tp_read_rule_ports(struct tp_sets *sets, const char *text, const struct tp_range_set **set,
			struct tp_error *error)
{
	const struct tp_address_set *found = read_set(sets, TP_PORT_SET, text, error);

	*set = !found || found == &everything ? NULL : &found->of[PORTS];
	return found;
}

/* Nothing but its value says whether a variable is of addresses or of ports. */
static bool check_variable(struct tp_sets *sets, struct tp_rule_variable variable,
			   struct tp_error *error)
{
	struct tp_error as_addresses, as_ports;

	if (read_set(sets, TP_ADDRESS_SET, variable.value, &as_addresses) ||
	    read_set(sets, TP_PORT_SET, variable.value, &as_ports))
		return true;
	return tp_fail(error, "the variable %.64s is wrong: %s", variable.name,
		       strstr(variable.name, "PORT") ? as_ports.text : as_addresses.text);
}

static void define(struct tp_sets *sets, const struct tp_rule_variable *variables, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct tp_set_variable *next = &sets->variables[sets->variable_count];

		if (tp_index_find(&sets->by_variable, tp_name(variables[i].name)))
			continue;
		next->text = variables[i];
		tp_index_put(&sets->by_variable, tp_name(variables[i].name), next);
		sets->variable_count++;
	}
}

bool tp_sets_start(struct tp_sets *sets, struct tp_rule_storage *storage,
		   const struct tp_ips_config *config, struct tp_error *error)
{
	*sets = (struct tp_sets){
		.storage = storage,
		.variables = tp_allocate(config->variable_count + TP_COUNT(defaults),
					 sizeof(*sets->variables)),
	};
	define(sets, config->variables, config->variable_count);
	define(sets, defaults, TP_COUNT(defaults));
	for (size_t i = 0; i < sets->variable_count; i++)
		if (!check_variable(sets, sets->variables[i].text, error))
			return false;
	return true;
}

void tp_sets_clear(struct tp_sets *sets)
{
	for (int kind = 0; kind < TP_SET_KINDS; kind++) {
		for (size_t i = 0; i < sets->variable_count; i++)
			clear_list(&sets->variables[i].lists[kind]);
		tp_index_clear(&sets->by_text[kind]);
	}
	tp_index_clear(&sets->by_variable);
	tp_index_clear(&sets->by_ranges);
	free(sets->variables);
}
