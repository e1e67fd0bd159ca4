/* The database is a binary tree over an address's bits, whose leaves point at records. An IPv6 tree
 * has IPv4 at ::/96, and other prefixes, such as that of 6to4, may lead to the same node. */
#include "policy/country_tree.h"

#include "base/hash.h"
#include "base/heap.h"

#include <maxminddb.h>
#include <stdlib.h>
#include <string.h>

enum {
	IPV4_DEPTH = 96,
	REMEMBERED_RECORDS = 1 << 16,
};

/* Where vendors put the code. The first place that has one counts. */
static const char *const layouts[][3] = {
	{"country", "iso_code"}, /* MaxMind, DB-IP */
	{"country_code"}, /* ip-location-db, IPinfo Lite */
	{"country"}, /* IPinfo's others */
	{"registered_country", "iso_code"}, /* All that MaxMind knows of an anycast network. */
};

/* One of a node's two halves. */
struct branch {
	uint8_t type;
	uint64_t node;
	MMDB_entry_s record;
};

struct walk {
	MMDB_s database;
	struct tp_error *error;
	uint64_t ipv4_root;
	size_t networks;
	struct tp_address_list_builder ranges;
	tp_country *countries[TP_FAMILIES];
	size_t capacities[TP_FAMILIES];
	struct tp_range open; /* The latest range, which may yet grow, and its country. */
	tp_country open_country;
	bool has_country;
	struct remembered {
		uint64_t offset_plus_one;
		tp_country country;
	} remembered[REMEMBERED_RECORDS];
};

static bool is_damaged(const struct walk *walk, int status)
{
	return tp_fail(walk->error, "it is damaged: %s", MMDB_strerror(status));
}

static bool read_record(const struct walk *walk, MMDB_entry_s record, tp_country *country)
{
	for (size_t i = 0; i < TP_COUNT(layouts); i++) {
		MMDB_entry_data_s value;
		int status = MMDB_aget_value(&record, &value, layouts[i]);

		if (status == MMDB_INVALID_DATA_ERROR)
			return is_damaged(walk, status);
		if (status != MMDB_SUCCESS || value.type != MMDB_DATA_TYPE_UTF8_STRING)
			continue;
		*country = tp_country_parse(value.utf8_string, value.data_size);
		if (tp_country_is_assigned(*country))
			return true;
	}
	*country = TP_NO_COUNTRY;
	return true;
}

/* Many networks share a record, and reading one is most of the work. */
static bool country_of(struct walk *walk, MMDB_entry_s record, tp_country *country)
{
	struct remembered *known =
		&walk->remembered[tp_scatter(record.offset) % REMEMBERED_RECORDS];

	if (known->offset_plus_one != record.offset + UINT64_C(1) &&
	    !read_record(walk, record, &known->country))
		return false;
	known->offset_plus_one = record.offset + UINT64_C(1);
	*country = known->country;
	walk->has_country |= *country != TP_NO_COUNTRY;
	return true;
}

static bool close_range(struct walk *walk, enum tp_family family)
{
	size_t count = walk->ranges.unsorted.counts[family];

	if (walk->open_country == TP_NO_COUNTRY)
		return true;
	if (tp_address_list_count(&walk->ranges.unsorted) == TP_MAX_COUNTRY_RANGES)
		return tp_fail(walk->error, "it has more than %d ranges", TP_MAX_COUNTRY_RANGES);
	tp_address_list_add(&walk->ranges, family, walk->open);
	walk->countries[family] = tp_grow(walk->countries[family], &walk->capacities[family],
					  count + 1, sizeof(tp_country));
	walk->countries[family][count] = walk->open_country;
	walk->open_country = TP_NO_COUNTRY;
	return true;
}

/* Networks come in ascending order, and leave no gap. */
static bool add_network(struct walk *walk, struct tp_prefix network, tp_country country)
{
	if (++walk->networks > TP_MAX_COUNTRY_NETWORKS)
		return tp_fail(walk->error, "it has more than %d networks",
			       TP_MAX_COUNTRY_NETWORKS);
	if (country != walk->open_country) {
		if (!close_range(walk, network.address.family))
			return false;
		walk->open.first = network.address.value;
		walk->open_country = country;
	}
	walk->open.last = tp_prefix_last(network);
	return true;
}

static bool read_halves(const struct walk *walk, uint64_t number, struct branch halves[2])
{
	MMDB_search_node_s node;
	int status = MMDB_read_node(&walk->database, (uint32_t)number, &node);

	if (status != MMDB_SUCCESS)
		return is_damaged(walk, status);
	halves[0] =
		(struct branch){node.left_record_type, node.left_record, node.left_record_entry};
	halves[1] =
		(struct branch){node.right_record_type, node.right_record, node.right_record_entry};
	return true;
}

/* The recursion goes no deeper than an address has bits, even in a tree that loops. */
static bool visit(struct walk *walk, const struct branch *branch, struct tp_prefix network)
{
	unsigned bits_left = tp_family_bits(network.address.family) - network.length;
	tp_country country = TP_NO_COUNTRY;
	struct branch halves[2];

	if (branch->type == MMDB_RECORD_TYPE_EMPTY)
		return add_network(walk, network, TP_NO_COUNTRY);
	if (branch->type == MMDB_RECORD_TYPE_DATA)
		return country_of(walk, branch->record, &country) &&
		       add_network(walk, network, country);
	if (branch->type != MMDB_RECORD_TYPE_SEARCH_NODE || bits_left == 0)
		return is_damaged(walk, MMDB_CORRUPT_SEARCH_TREE_ERROR);
	if (network.address.family == TP_IPV6 && network.length <= IPV4_DEPTH &&
	    branch->node == walk->ipv4_root)
		return add_network(walk, network, TP_IPV4_FOLLOWS + network.length);
	network.length++;
	if (!read_halves(walk, branch->node, halves) || !visit(walk, &halves[0], network))
		return false;
	network.address.value |= (tp_u128)1 << (bits_left - 1);
	return visit(walk, &halves[1], network);
}

static bool visit_family(struct walk *walk, const struct branch *root, enum tp_family family)
{
	return visit(walk, root, (struct tp_prefix){.address.family = family}) &&
	       close_range(walk, family);
}

static bool visit_tree(struct walk *walk)
{
	const MMDB_s *database = &walk->database;
	const struct branch root = {.type = MMDB_RECORD_TYPE_SEARCH_NODE};
	struct branch ipv4[2] = {root};

	/* libmaxminddb makes this check in 32 bits. */
	if ((uint64_t)database->metadata.node_count * database->full_record_byte_size >
	    (uint64_t)database->file_size)
		return is_damaged(walk, MMDB_INVALID_METADATA_ERROR);
	if (database->metadata.ip_version == 4)
		return visit_family(walk, &root, TP_IPV4);
	for (unsigned i = 0; i < IPV4_DEPTH && ipv4->type == MMDB_RECORD_TYPE_SEARCH_NODE; i++)
		if (!read_halves(walk, ipv4->node, ipv4))
			return false;
	walk->ipv4_root = ipv4->node;
	return visit_family(walk, ipv4, TP_IPV4) && visit_family(walk, &root, TP_IPV6);
}

/* Takes what the walk has gathered, which is in order already. */
static struct tp_list *list_of(const struct walk *walk, const char *name)
{
	const MMDB_metadata_s *metadata = &walk->database.metadata;
	struct tp_list *list = tp_list_create(TP_LIST_COUNTRIES, name, walk->ranges.unsorted);

	memcpy(list->countries, walk->countries, sizeof(list->countries));
	list->origin.edition = tp_format("%.100s", metadata->database_type);
	list->origin.built = metadata->build_epoch;
	return list;
}

static struct tp_list *read_database(struct walk *walk, const char *name)
{
	if (visit_tree(walk) &&
	    (walk->has_country || tp_fail(walk->error, "it gives no address a country")))
		return list_of(walk, name);
	tp_address_list_clear(&walk->ranges.unsorted);
	for (enum tp_family family = 0; family < TP_FAMILIES; family++)
		free(walk->countries[family]);
	return NULL;
}

struct tp_list *tp_country_tree_read(int descriptor, const char *name, struct tp_error *error)
{
	struct walk *walk = tp_allocate(1, sizeof(*walk));
	char *path = tp_format("/proc/self/fd/%d", descriptor);
	int status = MMDB_open(path, MMDB_MODE_MMAP, &walk->database);
	struct tp_list *list = NULL;

	walk->error = error;
	if (status == MMDB_SUCCESS) {
		list = read_database(walk, name);
		MMDB_close(&walk->database);
	} else if (status == MMDB_INVALID_METADATA_ERROR) {
		tp_fail(error, "it is cut short, still packed, or not in MaxMind's format");
	} else {
		is_damaged(walk, status);
	}
	free(path);
	free(walk);
	return list;
}
