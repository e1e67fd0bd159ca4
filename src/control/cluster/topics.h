/* What the parts of replica.h share. Each topic knows the versions of its items, packs an item's
 * state for the peer, and unpacks the peer's. */
#pragma once

#include "control/cluster/exchange.h"
#include "control/cluster/replica.h"
#include "control/cluster/version.h"

/* What the newest revision says of the link, in a form that compares. */
struct tp_membership {
	struct tp_member_config members[2]; /* This one and its peer, without their names. */
	unsigned path_count;
	uint16_t port;
	struct tp_cluster_key key;
};

struct tp_replica {
	struct tp_control *control;
	struct tp_exchange *exchange;
	struct event *timer;
	TAILQ_HEAD(, tp_replica_wait) waits;

	/* membership.c's */
	bool is_linked;
	struct tp_membership linked; /* It outlasts its revision until the peer has the next. */
	unsigned followed_revision;
	uint64_t next_look_ms;
	unsigned member;
	char *peer_name;
	struct tp_error trouble; /* Why there is no link. */

	/* config_topic.c's */
	struct tp_shared_config {
		struct tp_head head; /* The revision that `version` stands for. */
		struct tp_version version;
		json_int_t basis; /* The peer's newest stamp that has gone into it. */
		unsigned losses; /* Changes of this member's that the peer's have displaced. */
		bool is_open;
	} config;
};

/* Makes, replaces or ends the link, as the newest revision asks. */
void tp_membership_follow(struct tp_replica *replica);

/* Gives the head a version, if it has none. Does nothing while a change is under way. */
void tp_config_topic_open(struct tp_replica *replica);

typedef void tp_topic_step(struct tp_replica *replica, struct tp_parcel *parcel);

tp_topic_step tp_config_topic_pack, tp_config_topic_unpack;
tp_topic_step tp_set_topic_pack, tp_set_topic_unpack;
tp_topic_step tp_feed_topic_pack, tp_feed_topic_unpack;

void tp_feed_topic_list(const struct tp_replica *replica, json_t *versions);
/* NULL if the item is no shared set. */
struct tp_shared_set *tp_set_topic_find(const struct tp_replica *replica, const char *item);
