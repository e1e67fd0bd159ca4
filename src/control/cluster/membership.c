#include "base/heap.h"
#include "base/log.h"
#include "control/cluster/topics.h"
#include "ipc/clock.h"

#include <string.h>

enum {
	LOOK_INTERVAL_MS = 2000 /* Without a peer: an address or the key's file may have come. */
};

static bool is_same(const struct tp_membership *a, const struct tp_membership *b)
{
	bool same = a->path_count == b->path_count && a->port == b->port &&
		    memcmp(&a->key, &b->key, sizeof(a->key)) == 0;

	for (size_t i = 0; same && i < TP_COUNT(a->members); i++) {
		same = a->members[i].id == b->members[i].id;
		for (unsigned path = 0; same && path < a->path_count; path++)
			same = tp_address_equal(a->members[i].addresses[path],
						b->members[i].addresses[path]);
	}
	return same;
}

static void unlink_peer(struct tp_replica *replica)
{
	if (replica->is_linked)
		tp_exchange_unlink(replica->exchange);
	replica->is_linked = false;
}

static bool link_peer(struct tp_replica *replica, struct tp_cluster_config *cluster,
		      struct tp_error *error)
{
	const char *state_dir = replica->control->state_dir;

	if (!tp_cluster_identify(cluster, state_dir, &cluster->self, error))
		return false;

	const struct tp_member_config *peer = tp_cluster_peer(cluster);
	struct tp_membership wanted = {
		{*cluster->self, *peer}, cluster->path_count, .port = cluster->port};

	replica->member = cluster->self->id;
	free(replica->peer_name);
	replica->peer_name = tp_format("%s", peer->name);
	wanted.members[0].name = NULL;
	wanted.members[1].name = NULL;
	if (!tp_cluster_read_key(cluster, state_dir, &wanted.key, error))
		return false;
	if (!replica->is_linked || !is_same(&wanted, &replica->linked)) {
		replica->is_linked =
			tp_exchange_link(replica->exchange, cluster, &wanted.key, error);
		replica->linked = wanted;
	}
	explicit_bzero(&wanted.key, sizeof(wanted.key));
	return replica->is_linked;
}

static bool is_due(const struct tp_replica *replica)
{
	unsigned revision = replica->control->head.revision;

	/* A new key or address reaches the peer over the old link. */
	if (tp_exchange_is_connected(replica->exchange))
		return revision != replica->followed_revision &&
		       revision == replica->config.head.revision &&
		       tp_exchange_is_agreed(replica->exchange, TP_CONFIG_ITEM);
	return revision != replica->followed_revision ||
	       tp_shared_clock_ms() >= replica->next_look_ms;
}

void tp_membership_follow(struct tp_replica *replica)
{
	const struct tp_head *head = &replica->control->head;
	struct tp_problems problems = {0};
	struct tp_error error = {0};

	if (!is_due(replica))
		return;
	replica->followed_revision = head->revision;
	replica->next_look_ms = tp_shared_clock_ms() + LOOK_INTERVAL_MS;

	struct tp_config *outline =
		head->is_valid ? tp_config_membership(head->document, &problems) : NULL;

	/* A link that stands is kept through trouble: the peer may have what mends it. */
	if (!outline || !outline->cluster.name)
		unlink_peer(replica);
	else if (!link_peer(replica, &outline->cluster, &error) &&
		 strcmp(error.text, replica->trouble.text) != 0)
		tp_log("cluster: %s", error.text);
	replica->trouble = error;
	tp_config_free(outline);
	tp_problems_clear(&problems);
}
