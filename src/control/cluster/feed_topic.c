/* A parcel is a feed in the form in which it is stored. One that has a source leaves out the set,
 * unless that was loaded by hand. */
#include "control/cluster/feed_topic.h"

#include "base/heap.h"
#include "control/cluster/feed_lineage.h"
#include "control/cluster/topics.h"
#include "control/lists/feed.h"

#include <errno.h>
#include <string.h>

char *tp_feed_item(const char *name, const struct tp_feed_kind *kind)
{
	return tp_format("feed %s (%s)", name, kind->name);
}

void tp_feed_topic_list(const struct tp_replica *replica, json_t *versions)
{
	const struct tp_feed *feed;

	TAILQ_FOREACH(feed, &replica->control->feeds->all, link)
	{
		char *item = tp_feed_item(feed->name, feed->kind);

		if (feed->is_declared)
			json_object_set_new(versions, item,
					    tp_version_to_json(tp_feed_version(
						    feed->notes, feed->source.place != NULL)));
		free(item);
	}
}

/* Returns NULL after ending the parcel's journey. */
static struct tp_feed *feed_of(const struct tp_replica *replica, struct tp_parcel *parcel)
{
	struct tp_feed *feed;

	TAILQ_FOREACH(feed, &replica->control->feeds->all, link)
	{
		char *item = tp_feed_item(feed->name, feed->kind);
		bool is_named = strcmp(item, parcel->key) == 0;

		free(item);
		if (is_named && feed->is_declared)
			return feed;
	}
	tp_fail(&parcel->error, "the feed is no longer declared");
	parcel->done(parcel);
	return NULL;
}

struct packing {
	struct tp_parcel *parcel;
	const char *state_dir;
	char *name;
	const struct tp_feed_kind *kind;
	bool has_source;
};

static void pack(void *argument)
{
	struct packing *packing = argument;
	struct tp_parcel *parcel = packing->parcel;
	struct tp_feed_file file = {packing->state_dir, packing->name, packing->kind};
	struct tp_stored_feed feed;

	if (!tp_feed_file_read(file, (1 << TP_FEED_PARTS) - 1, &feed, &parcel->error))
		return;
	if (packing->has_source && !tp_feed_is_loaded(feed.notes))
		feed.kind->clear(&feed.parts[TP_FEED_SET]);
	if (!tp_stored_feed_write(parcel->file, &feed))
		tp_fail(&parcel->error, "cannot write it to memory: %s", strerror(errno));
	tp_stored_feed_clear(&feed);
}

static void after_packing(void *argument)
{
	struct packing *packing = argument;

	packing->parcel->done(packing->parcel);
	free(packing->name);
	free(packing);
}

void tp_feed_topic_pack(struct tp_replica *replica, struct tp_parcel *parcel)
{
	const struct tp_feed *feed = feed_of(replica, parcel);

	if (!feed)
		return;

	struct packing *packing = tp_allocate(1, sizeof(*packing));

	*packing =
		(struct packing){parcel, replica->control->state_dir, tp_format("%s", feed->name),
				 feed->kind, feed->source.place != NULL};
	tp_loop_worker_add(feed->owner->worker, pack, after_packing, packing);
}

void tp_feed_topic_unpack(struct tp_replica *replica, struct tp_parcel *parcel)
{
	struct tp_feed *feed = feed_of(replica, parcel);

	if (feed)
		tp_feed_adopt(feed, parcel);
}
