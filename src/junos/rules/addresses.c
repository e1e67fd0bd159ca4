/* Address books. Turnpike has one list of names, so a name that several books define gets its
 * zone's or book's name before it, but for the global book. */
#include "junos/network/network.h"
#include "junos/rules/objects.h"
#include "junos/rules/rules.h"
#include "junos/values.h"

enum {
	MOST_WILDCARD_BITS = 12 /* Of those that are free and not at the end. */
};

static const char *const kinds[] = {"address", "address-set"};

static struct tp_srx_node *global_book(const struct tp_srx_system *system)
{
	return tp_srx_peek(system->file, system->security, "address-book global");
}

static struct tp_srx_node *find(const struct tp_srx_system *system, const struct tp_srx_node *book,
				const char *name)
{
	const struct tp_srx_node *books[] = {book, global_book(system)};
	struct tp_srx_node *found = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(books); i++)
		for (size_t k = 0; k < G_N_ELEMENTS(kinds) && !found; k++)
			found = tp_srx_child(system->file,
					     tp_srx_child(system->file, books[i], kinds[k]), name);
	return found;
}

static const char *wanted_name(const struct tp_srx_system *system, const struct tp_srx_node *node)
{
	const struct tp_srx_node *book = node->parent->parent;
	const unsigned *books = g_hash_table_lookup(system->address_books, node->word);

	if (!books || *books == 1 || book == global_book(system))
		return node->word;
	return tp_srx_text(system->file, "%s-%s",
			   tp_srx_is(book, "address-book") ? book->parent->word : book->word,
			   node->word);
}

/* Returns why it cannot be done, or NULL. */
static const char *expand_wildcard(struct tp_srx_file *file, const struct tp_srx_node *node,
				   json_t *literals)
{
	const char *slash = strchr(node->word, '/');
	struct tp_address address, mask;

	if (!slash || !tp_address_parse_part(node->word, (size_t)(slash - node->word), &address) ||
	    !tp_address_parse(slash + 1, &mask) || address.family != mask.family)
		return "it is no address with a mask";

	tp_u128 free = ~mask.value & tp_family_last(mask.family), tail = free & ~(free + 1),
		holes = free & ~tail, bits = 0;

	if (__builtin_popcountll((uint64_t)holes) + __builtin_popcountll((uint64_t)(holes >> 64)) >
	    MOST_WILDCARD_BITS)
		return "its mask makes more than 4,096 prefixes";
	do {
		tp_u128 first = (address.value & mask.value) | bits;

		tp_srx_append(literals, tp_srx_span_text(file, address.family,
							 (struct tp_range){first, first | tail}));
		bits = (bits - holes) & holes;
	} while (bits != 0 && tp_srx_spend(file, 16, node->line));
	return NULL;
}

/* The prefix or range, if that is the kind of address that it is. */
static struct tp_srx_node *plain_value(struct tp_srx_file *file, struct tp_srx_node *address)
{
	struct tp_srx_node *value = tp_srx_value_beside(address, "description");

	if (!value || tp_srx_among(value->word, "wildcard-address dns-name"))
		return NULL;
	return tp_srx_among(value->word, "range-address ip-prefix") ? tp_srx_value(file, value, "")
								    : value;
}

static void read_address(struct tp_srx_file *file, struct tp_srx_node *node,
			 struct tp_srx_union *all)
{
	struct tp_srx_node *value = plain_value(file, node);
	const struct tp_srx_node *wildcard =
		value ? NULL : tp_srx_value(file, node, "wildcard-address");
	const char *obstacle = NULL;
	enum tp_family family;
	struct tp_range span;

	if (wildcard)
		obstacle = expand_wildcard(file, wildcard, all->names);
	else if (!value && tp_srx_peek(file, node, "dns-name"))
		obstacle = "names are not resolved; a feed can hold their addresses";
	else if (!value)
		tp_srx_remark(file, TP_SRX_ERROR, node->line, "the address \"%s\" has no value",
			      node->word);
	else if (tp_srx_span(file, value, &family, &span))
		tp_srx_append(all->names, tp_srx_span_text(file, family, span));
	if (obstacle) {
		tp_srx_lack(node, obstacle);
		tp_srx_union_add(all, &(struct tp_srx_object){
					      .lack = tp_srx_text(
						      file, "the address \"%s\" is not supported",
						      node->word)});
	}
}

static const struct tp_srx_object *
named(struct tp_srx_system *system, const struct tp_srx_node *book, const struct tp_srx_node *name);

static const struct tp_srx_object *translate(struct tp_srx_system *system, struct tp_srx_node *node)
{
	bool is_new, is_set = tp_srx_is(node->parent, "address-set");
	struct tp_srx_object *object = tp_srx_object_open(system, node, &is_new);

	if (!is_new)
		return object;

	struct tp_srx_union members = tp_srx_union_start();

	if (!is_set)
		read_address(system->file, node, &members);
	for (size_t i = 0; is_set && i < G_N_ELEMENTS(kinds); i++)
		TP_SRX_EACH (member, tp_srx_take(system->file, node, kinds[i]))
			tp_srx_union_add(&members, named(system, node->parent->parent, member));
	tp_srx_define_set(system, object, node, "addresses", wanted_name(system, node), &members);
	tp_srx_object_close(system, object);
	return object;
}

static const struct tp_srx_object *
named(struct tp_srx_system *system, const struct tp_srx_node *book, const struct tp_srx_node *name)
{
	static const struct tp_srx_object predefined[] = {
		{.name = "any"}, {.name = "any-ipv4"}, {.name = "any-ipv6"}};
	static const struct tp_srx_object dynamic = {
		.lack = "dynamic addresses are not translated; see the key \"feeds\""};
	struct tp_srx_node *node = find(system, book, name->word);

	for (size_t i = 0; i < G_N_ELEMENTS(predefined); i++)
		if (tp_srx_is(name, predefined[i].name))
			return &predefined[i];
	if (node)
		return translate(system, node);
	if (tp_srx_child(
		    system->file,
		    tp_srx_peek(system->file, system->security, "dynamic-address address-name"),
		    name->word))
		return &dynamic;
	tp_srx_undefined(system->file, "address", name);
	return NULL;
}

const struct tp_srx_object *tp_srx_address(struct tp_srx_system *system,
					   const struct tp_srx_zone *zone,
					   const struct tp_srx_node *name)
{
	return named(system, zone ? zone->book : NULL, name);
}

struct tp_srx_node *tp_srx_address_value(struct tp_srx_system *system,
					 const struct tp_srx_node *name)
{
	struct tp_srx_node *node = find(system, NULL, name->word);

	if (!node)
		tp_srx_undefined(system->file, "address", name);
	return node && tp_srx_is(node->parent, "address") ? plain_value(system->file, node) : NULL;
}

static void count_names(struct tp_srx_system *system, const struct tp_srx_node *book)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		TP_SRX_EACH (node, tp_srx_take(system->file, book, kinds[i])) {
			if (!g_hash_table_contains(system->address_books, node->word))
				g_hash_table_insert(system->address_books, (char *)node->word,
						    g_new0(unsigned, 1));
			++*(unsigned *)g_hash_table_lookup(system->address_books, node->word);
		}
	}
}

static GPtrArray *gather_books(struct tp_srx_system *system)
{
	struct tp_srx_file *file = system->file;
	GPtrArray *books = g_ptr_array_new();

	TP_SRX_EACH (book, tp_srx_take(file, system->security, "address-book")) {
		g_ptr_array_add(books, book);
		tp_srx_ignore_each(book, "description", "there are no address books");
		TP_SRX_EACH (name, tp_srx_take(file, book, "attach zone")) {
			struct tp_srx_zone *zone = tp_srx_zone(system, name);

			if (zone)
				zone->book = book;
		}
	}
	TP_SRX_EACH (node, tp_srx_peek(file, system->security, "zones security-zone")) {
		struct tp_srx_node *book = tp_srx_take(file, node, "address-book");

		if (book)
			g_ptr_array_add(books, tp_srx_zone(system, node)->book = book);
	}
	return books;
}

void tp_srx_translate_addresses(struct tp_srx_system *system)
{
	g_autoptr(GPtrArray) books = gather_books(system);

	for (guint i = 0; i < books->len; i++)
		count_names(system, books->pdata[i]);
	for (guint i = 0; i < books->len; i++)
		for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++)
			TP_SRX_EACH (node, tp_srx_peek(system->file, books->pdata[i], kinds[k]))
				translate(system, node);
}
