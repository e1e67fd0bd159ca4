/* What the two halves of feeds.h share: feeds.c, which has the feeds' lives, and feed_methods.c. */
#pragma once

#include "control/cluster/parcel.h"
#include "control/lists/download.h"
#include "control/lists/feeds.h"
#include "control/lists/source.h"
#include "control/lists/update.h"

#include <sys/queue.h>

/* A feed that a commit has removed stays in the list until its last job ends. One that gets another
 * type is removed, and a new one takes its name. */
struct tp_feed {
	TAILQ_ENTRY(tp_feed) link;
	struct tp_feeds *owner;
	char *name;
	const struct tp_feed_kind *kind;
	bool is_declared, is_opened;
	/* The data plane may have read the file for itself, so it is told of the stored set after
	 * the next update, whatever comes of that. */
	bool must_deliver;
	uint64_t settling_until_ms; /* While a new file is not yet in force, and otherwise 0. */
	unsigned open_jobs;
	unsigned source_jobs; /* Those of them that must end before a refresh can be due. */
	struct tp_source source;
	struct tp_download *download;
	struct tp_request download_request; /* Its `call` is NULL if nobody waits. */

	json_t *notes; /* NULL if it has no set. */
	struct tp_error error; /* Of the last refresh, or of the stored set. May be empty. */
	json_int_t failures;
};

struct tp_feeds {
	struct tp_control *control;
	struct tp_loop_worker *worker;
	struct tp_downloads *downloads;
	struct event *timer;
	pid_t dataplane; /* The last that was seen to forward. */
	TAILQ_HEAD(, tp_feed) all;
	tp_job_step *when_settled;
	void *settled_context;
};

/* NULL if no feed of that name is declared. */
struct tp_feed *tp_feed_find(const struct tp_feeds *feeds, const char *name);
/* Each answers the request, which may be NULL. A refresh takes the place of a download. */
void tp_feed_update(struct tp_feed *feed, enum tp_update_kind kind,
		    const struct tp_request *request);
void tp_feed_refresh(struct tp_feed *feed, const struct tp_request *request);
/* Takes the other member's feed from the parcel. */
void tp_feed_adopt(struct tp_feed *feed, struct tp_parcel *parcel);
