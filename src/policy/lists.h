/* The lists that change without a commit, as the cores see them: blocks, feeds and countries.
 *
 * Ownership: housekeeping makes every list, and alone counts the references to it. A list never
 * changes. Another takes its place (pipeline/list_change.h), so a core keeps no pointer to one past
 * a quiescent state. The snapshots of successive configurations share their lists. */
#pragma once

#include "base/atomic.h"
#include "base/file_stamp.h"
#include "config/feed_kind.h"
#include "policy/list_index.h"

enum tp_list_kind {
	TP_LIST_BLOCKS,
	TP_LIST_COUNTRIES,
	TP_LIST_FEED, /* Of addresses. */
	TP_LIST_DOMAINS, /* A feed of them. It has no address. */
};

enum {
	/* In place of a country, plus the length of an IPv6 prefix: the next 32 bits are an IPv4
	 * address, and its country counts. */
	TP_IPV4_FOLLOWS = TP_COUNTRIES
};

/* Where a list came from. Only housekeeping reads this. */
struct tp_list_origin {
	struct tp_file_stamp stamp;
	char *edition; /* Of a country database, as is all that follows. */
	uint64_t built; /* Unix time. */
	int copy; /* A descriptor with the file's bytes until they are stored, or -1. */
};

struct tp_list {
	struct tp_list_index indexes[TP_FAMILIES];
	struct tp_address_list addresses; /* The ranges of different countries may touch. */
	tp_country *countries[TP_FAMILIES]; /* For each range, in a list of countries. */
	struct tp_domain_list domains;
	enum tp_list_kind kind;
	char *name; /* The feed's, or the path of the country database. */
	unsigned references;
	struct tp_list_origin origin;
};

/* Those of one configuration. Each is NULL while it is empty. */
struct tp_lists {
	struct tp_list *blocks, *countries;
	struct tp_list *feeds[TP_MAX_FEEDS]; /* By index in the configuration. */
	const struct tp_config *config;
};

/* Takes the ranges. The caller holds the one reference. */
struct tp_list *tp_list_create(enum tp_list_kind kind, const char *name,
			       struct tp_address_list addresses);
/* Likewise takes a feed's set. */
struct tp_list *tp_list_of_feed(const struct tp_feed_config *feed, const union tp_feed_set *set);
/* `list` may be NULL for all three. */
struct tp_list *tp_list_retain(struct tp_list *list);
void tp_list_release(struct tp_list *list);
/* For a list of countries, the address's country. For others, 1 if the list has it. Else 0. */
unsigned tp_list_value(const struct tp_list *list, struct tp_address address);
void tp_list_prefetch(const struct tp_list *list, struct tp_address address);

/* Starts with those of `previous`, if any, that the configuration still has. It borrows that. */
void tp_lists_init(struct tp_lists *lists, const struct tp_config *config,
		   const struct tp_lists *previous);
void tp_lists_clear(struct tp_lists *lists);
/* Puts a list in its place, if the configuration has one for it, and takes a reference. Returns
 * what it displaced, to be released once no core can see it. */
struct tp_list *tp_lists_put(struct tp_lists *lists, struct tp_list *list);
/* The list that has the place of one of this kind and name, or NULL. */
struct tp_list *tp_lists_get(const struct tp_lists *lists, enum tp_list_kind kind,
			     const char *name);

static inline bool tp_lists_blocks(const struct tp_lists *lists, struct tp_address address)
{
	const struct tp_list *blocks = tp_observe(lists->blocks);

	return __builtin_expect(blocks != NULL, false) && tp_list_value(blocks, address) != 0;
}

/* For every list that a decision about this address may ask. */
void tp_lists_prefetch(const struct tp_lists *lists, struct tp_address address);

static inline bool tp_lists_may_be_large(const struct tp_lists *lists)
{
	return lists->config->feed_count > 0 || lists->config->countries_file;
}

/* What has been found out about one address, so that no list is asked twice. It starts zeroed. */
struct tp_memberships {
	uint64_t asked_feeds, feeds;
	tp_country country;
	bool has_asked_country;
};

bool tp_lists_match(const struct tp_lists *lists, const struct tp_list_match *match,
		    struct tp_address address, struct tp_memberships *known);
