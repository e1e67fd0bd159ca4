#include "base/heap.h"
#include "config/redact.h"
#include "control/lists/feed.h"
#include "ipc/clock.h"
#include "ipc/json_text.h"
#include "ipc/upload.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Returns NULL after refusing the call. */
static struct tp_feed *named_feed(const struct tp_request *request)
{
	const char *name = tp_text_parameter(request->params, "name");
	struct tp_feed *feed = tp_feed_find(request->control->feeds, name);

	if (feed)
		return feed;
	tp_rpc_refuse(request->call, TP_RPC_INVALID_PARAMS,
		      "there is no feed \"%.100s\"; the configuration declares them in \"feeds\"",
		      name);
	return NULL;
}

/* Reading */

static json_t *describe_set(json_t *notes)
{
	json_t *set = json_pack("{sb si si si s[] s{si s[]} s{si s[]}}", "has-set", notes != NULL,
				"entries", 0, "ranges", 0, "skipped", 0, "skipped-lines", "added",
				"count", 0, "entries", "removed", "count", 0, "entries");
	time_t read_at = json_integer_value(json_object_get(notes, "read-at"));

	json_object_update_existing(set, notes);
	json_object_set_new(set, "last-success", tp_json_time(read_at));
	json_object_set_new(set, "age",
			    read_at ? json_integer(MAX(time(NULL) - read_at, 0)) : json_null());
	return set;
}

static json_t *describe(const struct tp_feed *feed)
{
	const struct tp_source *source = &feed->source;
	json_int_t wait_s = (json_int_t)(tp_source_wait_ms(source, tp_shared_clock_ms()) / 1000);
	json_t *report =
		json_pack("{ss ss so? so? so? sI}", "name", feed->name, "type", feed->kind->name,
			  "source", source->place ? tp_json_string(source->place) : NULL,
			  "next-refresh", source->place ? json_integer(wait_s) : NULL, "error",
			  *feed->error.text ? tp_json_string(feed->error.text) : NULL, "failures",
			  feed->failures);

	json_object_update_new(report, describe_set(feed->notes));
	return report;
}

json_t *tp_feeds_report(const struct tp_feeds *feeds)
{
	json_t *reports = json_array();

	for (struct tp_feed *feed = TAILQ_FIRST(&feeds->all); feed; feed = TAILQ_NEXT(feed, link))
		if (feed->is_declared)
			json_array_append_new(reports, describe(feed));
	return reports;
}

static void hide_secrets(json_t *reports)
{
	for (size_t i = 0; i < json_array_size(reports); i++) {
		json_t *report = json_array_get(reports, i);

		json_object_set_new(report, "source", tp_redact(json_object_get(report, "source")));
	}
}

void tp_list_feeds(const struct tp_request *request)
{
	bool wants_one = json_object_get(request->params, "name") != NULL;
	const struct tp_feed *feed = wants_one ? named_feed(request) : NULL;

	if (wants_one && !feed)
		return;

	json_t *reports =
		feed ? json_pack("[o]", describe(feed)) : tp_feeds_report(request->control->feeds);

	if (tp_rpc_call_role(request->call) != TP_RPC_ADMIN)
		hide_secrets(reports);
	tp_rpc_reply(request->call, json_pack("{so}", "feeds", reports));
}

/* Changing */

struct upload {
	const char *state_dir;
	struct tp_rpc_call *call;
	struct tp_outcome outcome;
};

static void create_upload(void *argument)
{
	struct upload *upload = argument;
	struct tp_upload_ticket ticket;

	if (tp_upload_create(upload->state_dir, &ticket, &upload->outcome.error))
		tp_outcome_succeed(&upload->outcome, json_pack("{ss}", "upload", ticket.text));
	else
		tp_outcome_fail(&upload->outcome, TP_RPC_FAILED);
}

static void send_ticket(void *argument)
{
	struct upload *upload = argument;

	tp_outcome_send(&upload->outcome, upload->call);
	free(upload);
}

void tp_start_upload(const struct tp_request *request)
{
	if (!named_feed(request))
		return;

	struct upload *upload = tp_allocate(1, sizeof(*upload));

	*upload = (struct upload){.state_dir = request->control->state_dir, .call = request->call};
	tp_loop_worker_add(request->control->feeds->worker, create_upload, send_ticket, upload);
}

static void update_named(const struct tp_request *request, enum tp_update_kind kind)
{
	struct tp_feed *feed = named_feed(request);

	if (feed)
		tp_feed_update(feed, kind, request);
}

void tp_load_feed(const struct tp_request *request)
{
	update_named(request, TP_UPDATE_LOAD);
}

void tp_add_to_feed(const struct tp_request *request)
{
	update_named(request, TP_UPDATE_ADD);
}

void tp_remove_from_feed(const struct tp_request *request)
{
	update_named(request, TP_UPDATE_REMOVE);
}

void tp_refresh_feed(const struct tp_request *request)
{
	struct tp_feed *feed = named_feed(request);

	if (feed && feed->source.place)
		tp_feed_refresh(feed, request);
	else if (feed)
		tp_rpc_refuse(request->call, TP_RPC_FAILED,
			      "feed %s has no \"file\" or \"url\" to read", feed->name);
}
