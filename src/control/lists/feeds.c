#include "base/heap.h"
#include "base/log.h"
#include "config/feed_use.h"
#include "control/cluster/feed_topic.h"
#include "control/cluster/replica.h"
#include "control/lists/courier.h"
#include "control/lists/feed.h"
#include "ipc/clock.h"

#include <stdlib.h>
#include <string.h>

enum {
	LOOK_INTERVAL_US = 250000,
	SETTLING_MS = 5000, /* A file system that hangs must not hold up a rollback. */
};

struct job {
	struct tp_update update;
	struct tp_feed *feed;
	struct tp_rpc_call *call; /* May be NULL. */
	struct tp_parcel *parcel; /* Of an adoption. */
};

static void advance(struct tp_feed *feed);

static bool has_file(const struct tp_feed *feed)
{
	return feed->source.place && !feed->source.is_url;
}

/* Jobs */

static bool is_about_source(enum tp_update_kind kind)
{
	return kind == TP_UPDATE_OPEN || kind == TP_UPDATE_REFRESH;
}

static struct job *new_job(struct tp_feed *feed, enum tp_update_kind kind,
			   const struct tp_request *request)
{
	struct job *job = tp_allocate(1, sizeof(*job));

	job->feed = feed;
	job->update = (struct tp_update){
		.kind = kind,
		.state_dir = feed->owner->control->state_dir,
		.name = tp_format("%s", feed->name),
		.feed_kind = feed->kind,
		.source = feed->source.place ? tp_format("%s", feed->source.place) : NULL,
		.is_file = has_file(feed),
		.has_set = feed->notes != NULL,
		.download = -1,
		.is_shared = tp_replica_is_active(feed->owner->control->replica),
		.member = tp_replica_member(feed->owner->control->replica),
	};
	if (request && request->call) {
		job->call = request->call;
		job->update.params = request->params;
		job->update.user = tp_rpc_caller(request->call);
	}
	feed->open_jobs++;
	feed->source_jobs += is_about_source(kind);
	return job;
}

static void end_job(struct job *job)
{
	struct tp_feed *feed = job->feed;

	feed->open_jobs--;
	feed->source_jobs -= is_about_source(job->update.kind);
	if (job->parcel) {
		if (job->update.outcome.code)
			job->parcel->error = job->update.outcome.error;
		job->parcel->done(job->parcel);
	}
	tp_update_clear(&job->update);
	free(job);
	advance(feed);
}

static bool has_current_source(const struct job *job)
{
	const char *place = job->feed->source.place;

	return place && strcmp(place, job->update.source) == 0;
}

static void note_refresh(const struct job *job)
{
	const struct tp_outcome *outcome = &job->update.outcome;
	struct tp_feed *feed = job->feed;

	if (!has_current_source(job))
		return;
	tp_source_note_attempt(&feed->source, !outcome->code, job->update.stamp,
			       tp_shared_clock_ms());
	if (outcome->code && strcmp(outcome->error.text, feed->error.text) != 0)
		tp_log("feed %s keeps what it has: %s", feed->name, outcome->error.text);
	else if (!outcome->code && feed->error.text[0])
		tp_log("feed %s has been refreshed again", feed->name);
	feed->error = outcome->code ? outcome->error : (struct tp_error){0};
	feed->failures += outcome->code != 0;
}

static void after_delivery(const struct tp_delivery *delivery, void *argument)
{
	struct job *job = argument;

	tp_delivery_log(delivery, job->update.summary);
	if (job->call) {
		char *item = tp_feed_item(job->feed->name, job->feed->kind);

		tp_delivery_answer(delivery, job->feed->owner->control, item, job->call,
				   job->update.result);
		free(item);
	}
	end_job(job);
}

/* Tells the data plane of a set that the job has not changed. */
static void deliver_stored(struct tp_feed *feed)
{
	feed->must_deliver = false;
	tp_courier_deliver(feed->owner->control->courier, feed->name, NULL, NULL);
}

static void after_update(void *argument)
{
	struct job *job = argument;
	struct tp_update *update = &job->update;
	struct tp_feed *feed = job->feed;

	if (update->kind == TP_UPDATE_REFRESH)
		note_refresh(job);
	if (update->outcome.code) {
		if (job->call)
			tp_rpc_refuse(job->call, update->outcome.code, "feed %s is unchanged: %s",
				      feed->name, update->outcome.error.text);
		if (feed->must_deliver && update->kind == TP_UPDATE_REFRESH &&
		    has_current_source(job))
			deliver_stored(feed);
		end_job(job);
		return;
	}

	bool is_same = !feed->must_deliver && json_equal(json_object_get(feed->notes, "digest"),
							 json_object_get(update->notes, "digest"));

	json_decref(feed->notes);
	feed->notes = json_incref(update->notes);
	if (update->kind == TP_UPDATE_REFRESH && has_current_source(job))
		feed->must_deliver = false;
	if (update->needs_refresh)
		feed->source.tried_ms = 0;
	if (feed->source.failures_in_row == 0)
		feed->error = (struct tp_error){0};
	if (is_same && !job->call)
		end_job(job);
	else
		tp_courier_deliver(feed->owner->control->courier, feed->name, after_delivery, job);
}

static void run_update(void *argument)
{
	struct job *job = argument;

	tp_update_run(&job->update);
}

void tp_feed_update(struct tp_feed *feed, enum tp_update_kind kind,
		    const struct tp_request *request)
{
	tp_loop_worker_add(feed->owner->worker, run_update, after_update,
			   new_job(feed, kind, request));
}

void tp_feed_adopt(struct tp_feed *feed, struct tp_parcel *parcel)
{
	struct job *job = new_job(feed, TP_UPDATE_ADOPT, NULL);

	job->parcel = parcel;
	job->update.peers_feed = parcel->file;
	tp_loop_worker_add(feed->owner->worker, run_update, after_update, job);
}

static void lose_set(struct tp_feed *feed, const struct tp_error *cause)
{
	json_decref(feed->notes);
	feed->notes = NULL;
	feed->error = *cause;
	feed->source.tried_ms = 0;
	tp_log("feed %s has no set: %s", feed->name, cause->text);
}

/* The last turnpiked may have ended between storing the feed and telling the data plane. But the
 * set of a file that is due is stale, and no session is to be judged by it. */
static void after_opening(void *argument)
{
	struct job *job = argument;
	struct tp_feed *feed = job->feed;

	feed->notes = json_incref(job->update.notes);
	if (job->update.outcome.code) {
		lose_set(feed, &job->update.outcome.error);
	} else if (feed->notes) {
		tp_source_resume(&feed->source, feed->notes, job->update.stamp,
				 tp_shared_clock_ms());
		if (!has_file(feed) || feed->source.tried_ms != 0)
			deliver_stored(feed);
	}
	end_job(job);
}

/* A data plane that has just started has what could be read of the stored set, and no more. */
static void after_checking(void *argument)
{
	struct job *job = argument;
	struct tp_feed *feed = job->feed;

	if (job->update.outcome.code && feed->notes)
		lose_set(feed, &job->update.outcome.error);
	if (has_file(feed) && !feed->notes) {
		feed->must_deliver = true;
		feed->source.tried_ms = 0;
	}
	end_job(job);
}

static void read_stored(struct tp_feed *feed, tp_job_step *then)
{
	tp_loop_worker_add(feed->owner->worker, run_update, then,
			   new_job(feed, TP_UPDATE_OPEN, NULL));
}

/* Sources */

static void after_download(int file, const struct tp_error *error, void *argument)
{
	struct tp_feed *feed = argument;
	struct job *job = new_job(feed, TP_UPDATE_REFRESH, &feed->download_request);

	feed->download = NULL;
	job->update.download = file;
	if (file >= 0) {
		tp_loop_worker_add(feed->owner->worker, run_update, after_update, job);
	} else {
		tp_outcome_refuse(&job->update.outcome, TP_RPC_FAILED, "the download failed: %s",
				  error->text);
		after_update(job);
	}
}

static void give_up_download(struct tp_feed *feed)
{
	if (!feed->download)
		return;
	tp_download_cancel(feed->download);
	feed->download = NULL;
	if (feed->download_request.call)
		tp_rpc_refuse(feed->download_request.call, TP_RPC_CONFLICT,
			      "a commit or a later refresh cut short the download of feed %s",
			      feed->name);
}

void tp_feed_refresh(struct tp_feed *feed, const struct tp_request *request)
{
	if (!feed->source.is_url) {
		tp_feed_update(feed, TP_UPDATE_REFRESH, request);
		return;
	}
	give_up_download(feed);
	feed->download_request = request ? *request : (struct tp_request){0};
	feed->download =
		tp_download_start(feed->owner->downloads, feed->source.place, after_download, feed);
}

static void take_stamp(void *argument)
{
	struct job *job = argument;

	job->update.stamp = tp_feed_stamp(job->update.source);
}

static void after_stamp(void *argument)
{
	struct job *job = argument;

	if (has_current_source(job))
		tp_source_note_stamp(&job->feed->source, job->update.stamp);
	end_job(job);
}

/* The feeds' lives */

static void free_feed(struct tp_feeds *feeds, struct tp_feed *feed)
{
	TAILQ_REMOVE(&feeds->all, feed, link);
	tp_source_clear(&feed->source);
	json_decref(feed->notes);
	free(feed->name);
	free(feed);
}

static void report_if_settled(struct tp_feeds *feeds)
{
	tp_job_step *then = feeds->when_settled;

	for (struct tp_feed *feed = TAILQ_FIRST(&feeds->all); feed; feed = TAILQ_NEXT(feed, link))
		if (tp_shared_clock_ms() < feed->settling_until_ms)
			return;
	feeds->when_settled = NULL;
	if (then)
		then(feeds->settled_context);
}

/* Starts a refresh that is due, or frees a feed that is no longer declared. */
static void advance(struct tp_feed *feed)
{
	struct tp_feeds *feeds = feed->owner;

	if (feed->source_jobs > 0 || feed->download)
		return;

	bool is_due = feed->source.place && !feeds->control->is_stopping &&
		      tp_source_wait_ms(&feed->source, tp_shared_clock_ms()) == 0;

	if (!is_due || feed->source.tried_ms != 0)
		feed->settling_until_ms = 0;
	if (!feed->is_declared && feed->open_jobs == 0)
		free_feed(feeds, feed);
	else if (is_due)
		tp_feed_refresh(feed, NULL);
	report_if_settled(feeds);
}

static bool has_dataplane_started(struct tp_feeds *feeds)
{
	struct tp_dataplane_health health = tp_control_health(feeds->control);

	if (health.state != TP_DATAPLANE_FORWARDING || health.pid == feeds->dataplane)
		return false;
	feeds->dataplane = health.pid;
	return true;
}

static void look(evutil_socket_t fd, short what, void *argument)
{
	struct tp_feeds *feeds = argument;
	bool must_check = has_dataplane_started(feeds);

	(void)fd, (void)what;
	for (struct tp_feed *feed = TAILQ_FIRST(&feeds->all), *next; feed; feed = next) {
		next = TAILQ_NEXT(feed, link);
		if (must_check && feed->is_declared)
			read_stored(feed, after_checking);
		else if (has_file(feed) && feed->source_jobs == 0)
			tp_loop_worker_add(feeds->worker, take_stamp, after_stamp,
					   new_job(feed, TP_UPDATE_REFRESH, NULL));
		else
			advance(feed);
	}
	report_if_settled(feeds);
}

struct tp_feed *tp_feed_find(const struct tp_feeds *feeds, const char *name)
{
	struct tp_feed *feed = TAILQ_FIRST(&feeds->all);

	while (feed && (!feed->is_declared || strcmp(feed->name, name) != 0))
		feed = TAILQ_NEXT(feed, link);
	return feed;
}

static void add_if_new(struct tp_feeds *feeds, const char *name, const struct tp_feed_kind *kind)
{
	for (struct tp_feed *feed = TAILQ_FIRST(&feeds->all); feed; feed = TAILQ_NEXT(feed, link))
		if (feed->kind == kind && strcmp(feed->name, name) == 0)
			return;

	struct tp_feed *feed = tp_allocate(1, sizeof(*feed));

	feed->owner = feeds;
	feed->kind = kind;
	feed->name = tp_format("%s", name);
	TAILQ_INSERT_TAIL(&feeds->all, feed, link);
}

/* Without `settings` the feed is no longer declared. */
static void configure_feed(struct tp_feed *feed, json_t *settings)
{
	feed->is_declared = settings != NULL;
	if (tp_source_configure(&feed->source, settings, feed->owner->control->state_dir)) {
		give_up_download(feed);
		feed->error = (struct tp_error){0};
		feed->settling_until_ms = has_file(feed) ? tp_shared_clock_ms() + SETTLING_MS : 0;
		feed->must_deliver |= has_file(feed);
	}
	if (!feed->is_opened)
		read_stored(feed, after_opening);
	feed->is_opened = true;
	advance(feed);
}

static void configure_all(struct tp_feeds *feeds, json_t *declared)
{
	for (struct tp_feed *feed = TAILQ_FIRST(&feeds->all), *next; feed; feed = next) {
		json_t *settings = json_object_get(declared, feed->name);

		next = TAILQ_NEXT(feed, link);
		configure_feed(feed, tp_feed_kind_in(settings) == feed->kind ? settings : NULL);
	}
}

void tp_feeds_configure(struct tp_feeds *feeds, const json_t *document)
{
	json_t *declared = json_object_get(document, "feeds"), *settings;
	const char *name;

	if (feeds->control->is_stopping)
		return;
	json_object_foreach (declared, name, settings)
		add_if_new(feeds, name, tp_feed_kind_in(settings));
	configure_all(feeds, declared);
	if (json_object_size(declared) > 0)
		evtimer_add(feeds->timer, &(struct timeval){.tv_usec = LOOK_INTERVAL_US});
	else
		evtimer_del(feeds->timer);
}

void tp_feeds_settle(struct tp_feeds *feeds, tp_job_step *then, void *context)
{
	feeds->when_settled = then;
	feeds->settled_context = context;
	report_if_settled(feeds);
}

struct tp_feeds *tp_feeds_create(struct event_base *loop, struct tp_control *control,
				 struct tp_error *error)
{
	struct tp_loop_worker *worker = tp_loop_worker_create(loop, error);

	if (!worker)
		return NULL;

	struct tp_feeds *feeds = tp_allocate(1, sizeof(*feeds));

	feeds->control = control;
	feeds->worker = worker;
	feeds->downloads = tp_downloads_create(loop, control->state_dir);
	feeds->timer = event_new(loop, -1, EV_PERSIST, look, feeds);
	TAILQ_INIT(&feeds->all);
	return feeds;
}

void tp_feeds_stop(struct tp_feeds *feeds)
{
	if (!feeds)
		return;
	configure_all(feeds, NULL);
	tp_loop_worker_drain(feeds->worker);
}

void tp_feeds_destroy(struct tp_feeds *feeds)
{
	if (!feeds)
		return;
	tp_downloads_destroy(feeds->downloads);
	tp_loop_worker_destroy(feeds->worker);
	event_free(feeds->timer);
	free(feeds);
}
