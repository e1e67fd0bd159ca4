#include "pipeline/list_keeper.h"

#include "base/log.h"
#include "config/feed_use.h"
#include "pipeline/list_change.h"
#include "pipeline/list_files.h"
#include "pipeline/query/query.h"
#include "pipeline/shields.h"
#include "policy/country_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct timeval block_interval = {.tv_usec = 100000}, country_interval = {.tv_sec = 1};

static const struct tp_config *config_of(const struct tp_daemon *daemon)
{
	return daemon->pipeline->snapshot->config;
}

static void note_new_countries(struct tp_daemon *daemon, struct tp_list *countries)
{
	struct tp_country_watch *watch = &daemon->lists.countries;
	struct tp_error error;

	*watch = (struct tp_country_watch){.tried = countries->origin.stamp,
					   .failures = watch->failures,
					   .loaded = time(NULL)};
	if (!tp_country_file_keep(daemon->state_dir, countries, &error))
		tp_log("%s", error.text);
}

void tp_lists_have_changed(struct tp_daemon *daemon)
{
	struct tp_list *countries = daemon->pipeline->snapshot->lists.countries;

	if (countries && countries->origin.copy >= 0)
		note_new_countries(daemon, countries);
	tp_shields_update(daemon->pipeline, &daemon->ports);
}

/* Takes `list`, which is NULL after a failure. */
static bool put_in_force(struct tp_daemon *daemon, struct tp_list *list, uint64_t *ended)
{
	if (!list)
		return false;
	*ended = tp_list_change(daemon->pipeline, daemon->candidate.snapshot, list,
				tp_query_patience);
	tp_list_release(list);
	tp_lists_have_changed(daemon);
	return true;
}

static bool enforce_blocks(struct tp_daemon *daemon, uint64_t *ended)
{
	struct tp_blocks *blocks = &daemon->lists.blocks;

	daemon->lists.next_lapse = tp_blocks_lapse(blocks, time(NULL));
	return put_in_force(daemon, tp_list_create(TP_LIST_BLOCKS, "", tp_blocks_to_list(blocks)),
			    ended);
}

bool tp_reload_blocks(struct tp_daemon *daemon, uint64_t *ended, struct tp_error *error)
{
	struct tp_blocks blocks;

	if (!tp_blocks_read(daemon->state_dir, &blocks, error))
		return false;
	tp_blocks_clear(&daemon->lists.blocks);
	daemon->lists.blocks = blocks;
	return enforce_blocks(daemon, ended);
}

/* Blocks end by the calendar, which can jump, so no timer is set for the moment itself. */
static void look_at_blocks(evutil_socket_t unused, short events, void *context)
{
	struct tp_daemon *daemon = context;
	uint64_t ended;

	(void)unused, (void)events;
	if (daemon->lists.next_lapse != 0 && time(NULL) >= daemon->lists.next_lapse)
		enforce_blocks(daemon, &ended);
}

/* NULL if there is no such snapshot, or it has no such feed. */
static const struct tp_feed_config *feed_in(const struct tp_snapshot *snapshot, const char *name)
{
	for (size_t i = 0; snapshot && i < snapshot->config->feed_count; i++)
		if (strcmp(snapshot->config->feeds[i].name, name) == 0)
			return &snapshot->config->feeds[i];
	return NULL;
}

static bool enforce_feed(struct tp_daemon *daemon, const struct tp_feed_config *feed,
			 uint64_t *ended, struct tp_error *error)
{
	return !feed ||
	       put_in_force(daemon, tp_stored_feed_list(daemon->state_dir, feed, error), ended);
}

/* A prepared configuration may give the name to a feed of the other type. */
bool tp_reload_feed(struct tp_daemon *daemon, const char *name, uint64_t *ended,
		    struct tp_error *error)
{
	const struct tp_feed_config *running = feed_in(daemon->pipeline->snapshot, name);
	const struct tp_feed_config *prepared = feed_in(daemon->candidate.snapshot, name);

	*ended = 0;
	if (running && prepared && running->type == prepared->type)
		prepared = NULL;
	return enforce_feed(daemon, prepared, ended, error) &&
	       enforce_feed(daemon, running, ended, error);
}

bool tp_reload_countries(struct tp_daemon *daemon, uint64_t *ended, struct tp_error *error)
{
	struct tp_country_watch *watch = &daemon->lists.countries;
	const struct tp_config *config = config_of(daemon);

	if (!config->countries_file)
		return tp_fail(error, "the configuration has no countries.file");
	if (put_in_force(daemon, tp_configured_countries(config, daemon->state_dir, error), ended))
		return true;
	watch->failure = *error;
	watch->failures++;
	/* The cause may pass without a change to the file, as when a writer closes it. */
	watch->tried = (struct tp_file_stamp){0};
	return false;
}

/* Whether the file has changed, and has then been left alone since the last look. */
static bool has_new_countries(struct tp_daemon *daemon)
{
	struct tp_country_watch *watch = &daemon->lists.countries;
	char *path = tp_list_path(daemon->state_dir, config_of(daemon)->countries_file);
	struct tp_file_stamp now = tp_file_stamp_at(path);
	bool is_ready = !tp_file_stamp_equal(now, watch->tried) &&
			tp_file_stamp_equal(now, watch->seen) && !tp_country_file_is_busy(path);

	free(path);
	watch->seen = now;
	return is_ready;
}

static void log_bad_countries(const struct tp_daemon *daemon, const struct tp_error *error)
{
	tp_log("%s; %s", error->text,
	       daemon->pipeline->snapshot->lists.countries ? "the last good database is in force"
							   : "no address has a country");
}

static void look_at_countries(evutil_socket_t unused, short events, void *context)
{
	struct tp_daemon *daemon = context;
	struct tp_error error;
	uint64_t ended = 0;

	(void)unused, (void)events;
	if (!config_of(daemon)->countries_file || !has_new_countries(daemon))
		return;
	if (tp_reload_countries(daemon, &ended, &error)) {
		tp_log("a new country database is in force; sessions ended: %" PRIu64, ended);
		return;
	}
	daemon->lists.countries.tried = daemon->lists.countries.seen;
	log_bad_countries(daemon, &error);
}

static void start_countries(struct tp_daemon *daemon)
{
	const char *name = config_of(daemon)->countries_file;
	struct tp_error error, no_copy;
	uint64_t ended;

	if (!name || tp_reload_countries(daemon, &ended, &error))
		return;
	put_in_force(daemon, tp_country_file_restore(daemon->state_dir, name, &no_copy), &ended);
	daemon->lists.countries.loaded = time(NULL);
	log_bad_countries(daemon, &error);
}

static void start_blocks(struct tp_daemon *daemon)
{
	struct tp_error error;
	uint64_t ended;

	if (tp_reload_blocks(daemon, &ended, &error))
		return;
	tp_log("nobody is blocked: %s", error.text);
	enforce_blocks(daemon, &ended);
}

static struct event *repeat(struct tp_daemon *daemon, event_callback_fn look,
			    const struct timeval *interval)
{
	struct event *timer = event_new(daemon->loop, -1, EV_PERSIST, look, daemon);

	event_add(timer, interval);
	return timer;
}

void tp_list_keeper_start(struct tp_daemon *daemon)
{
	daemon->lists.block_timer = repeat(daemon, look_at_blocks, &block_interval);
	daemon->lists.country_timer = repeat(daemon, look_at_countries, &country_interval);
	tp_lists_read_feeds(&daemon->pipeline->snapshot->lists, NULL, daemon->state_dir);
	start_countries(daemon);
	start_blocks(daemon);
}

void tp_list_keeper_stop(struct tp_list_keeper *keeper)
{
	if (!keeper->block_timer)
		return;
	event_free(keeper->block_timer);
	event_free(keeper->country_timer);
	tp_blocks_clear(&keeper->blocks);
}
