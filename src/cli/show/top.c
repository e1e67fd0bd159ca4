/* turnpike top: rates from the counters' growth between two samples. */
#include "base/heap.h"
#include "cli/query.h"
#include "cli/show/views.h"
#include "cli/values.h"
#include "ipc/clock.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
	TALKERS = 5,
	DROP_REASONS = 5,
	PATIENCE_MS = 5000,
};

struct sample {
	uint64_t time_ms;
	json_t *status, *drops;
};

static void clear_sample(struct sample *sample)
{
	json_decref(sample->status);
	json_decref(sample->drops);
}

/* Its status is NULL after a failure. */
static struct sample take_sample(const struct tp_invocation *invocation)
{
	struct sample sample = {.status = tp_query(invocation, "status.get", NULL)};

	sample.time_ms = tp_shared_clock_ms();
	if (sample.status)
		sample.drops = tp_query(invocation, "drops.list", NULL);
	return sample;
}

/* A counter that went down belongs to a new data plane, which started from zero. */
static long long growth(const json_t *before, const json_t *after, const char *key)
{
	long long earlier = tp_number_at(before, key), later = tp_number_at(after, key);

	return later >= earlier ? later - earlier : later;
}

static long long status_growth(const struct sample *before, const struct sample *after,
			       const char *group, const char *key)
{
	return growth(json_object_get(before->status, group), json_object_get(after->status, group),
		      key);
}

static json_t *rates_view(const struct sample *before, const struct sample *after, double seconds)
{
	static const char *const counters[][2] = {
		{"packets", "received"}, {"packets", "express"}, {"packets", "slow"},
		{"packets", "dropped"},  {"sessions", "opened"},
	};
	json_t *rates = json_object();

	for (size_t i = 0; i < TP_COUNT(counters); i++) {
		long long count = status_growth(before, after, counters[i][0], counters[i][1]);

		json_object_set_new(rates, counters[i][1], json_real((double)count / seconds));
	}
	return rates;
}

static json_t *express_share(const struct sample *before, const struct sample *after)
{
	long long express = status_growth(before, after, "packets", "express");
	long long forwarded = express + status_growth(before, after, "packets", "slow");

	return forwarded > 0 ? json_real(100.0 * (double)express / (double)forwarded) : json_null();
}

static double real_at(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

/* The reasons that drop the most, largest first. */
static json_t *drops_view(const struct sample *before, const struct sample *after, double seconds)
{
	const json_t *earlier = json_object_get(before->drops, "drops"), *drop;
	json_t *ranked = json_array();
	size_t index;

	json_array_foreach (json_object_get(after->drops, "drops"), index, drop) {
		double rate =
			(double)growth(json_array_get(earlier, index), drop, "packets") / seconds;
		size_t rank = 0;

		while (real_at(json_array_get(ranked, rank), "per-second") > rate)
			rank++;
		if (rate > 0)
			json_array_insert_new(ranked, rank,
					      json_pack("{ss sf}", "reason",
							tp_text_at(drop, "reason"), "per-second",
							rate));
		json_array_remove(ranked, DROP_REASONS);
	}
	return ranked;
}

/* What fails is left out, so that the view lives through the data plane's troubles. */
static void add_answer(json_t *view, const struct tp_invocation *invocation, const char *key,
		       const char *method, json_t *params)
{
	struct tp_error ignored;
	json_t *result =
		tp_query_quietly(invocation->state_dir, method,
				 tp_with_tenant(params, tp_option_value(invocation, "--tenant")),
				 PATIENCE_MS, &ignored);

	json_object_set(view, key, result ? json_object_get(result, key) : json_null());
	json_decref(result);
}

static json_t *view_of(const struct tp_invocation *invocation, const struct sample *before,
		       const struct sample *after)
{
	double seconds = (double)(after->time_ms - before->time_ms) / 1000;
	const char *state = tp_text_at(json_object_get(after->status, "dataplane"), "state");
	json_t *view = json_pack("{ss sO? sO? so so so sn}", "state", state, "revision",
				 json_object_get(after->status, "revision"), "sessions",
				 json_object_get(after->status, "sessions"), "per-second",
				 rates_view(before, after, seconds), "express-percent",
				 express_share(before, after), "drops",
				 drops_view(before, after, seconds), "talkers");

	add_answer(view, invocation, "cores", "cores.list", NULL);
	if (strcmp(state, "forwarding") == 0)
		add_answer(view, invocation, "talkers", "sessions.top",
			   json_pack("{si}", "limit", TALKERS));
	return view;
}

static void print_view(const json_t *view)
{
	static const struct tp_field drop_fields[] = {
		{{"DROPPED-AS", TP_LEFT}, .key = "reason"},
		{{"PACKETS/S", TP_RIGHT}, .key = "per-second"},
		{.key = NULL},
	};
	const json_t *rates = json_object_get(view, "per-second");
	const json_t *sessions = json_object_get(view, "sessions");

	if (isatty(STDOUT_FILENO))
		fputs("\033[H\033[J", stdout);
	tp_say("Data plane  %s, revision %lld", tp_text_at(view, "state"),
	       tp_number_at(view, "revision"));
	tp_say("Sessions    %lld of %lld, %.0f opened/s", tp_number_at(sessions, "active"),
	       tp_number_at(sessions, "max"), real_at(rates, "opened"));
	tp_say("Packets/s   %.0f received, %.0f express, %.0f slow, %.0f dropped",
	       real_at(rates, "received"), real_at(rates, "express"), real_at(rates, "slow"),
	       real_at(rates, "dropped"));
	if (json_is_null(json_object_get(view, "express-percent")))
		puts("Express     nothing is being forwarded\n");
	else
		printf("Express     %.2f%% of forwarded packets\n\n",
		       real_at(view, "express-percent"));
	tp_print_cores(view);
	putchar('\n');
	tp_print_rows(json_object_get(view, "drops"), drop_fields, "Nothing is being dropped.");
	putchar('\n');
	if (json_is_array(json_object_get(view, "talkers")))
		tp_print_talkers(view);
	else
		puts("The data plane does not tell its talkers.");
	putchar('\n');
}

enum tp_exit tp_command_top(const struct tp_invocation *invocation)
{
	long long views_left = tp_option_number(invocation, "--count", LLONG_MAX);
	struct sample before = take_sample(invocation);

	for (; before.status && views_left > 0 && fflush(stdout) == 0; views_left--) {
		sleep((unsigned)tp_option_number(invocation, "--interval", 1));

		struct sample after = take_sample(invocation);

		if (after.status)
			tp_present(invocation, view_of(invocation, &before, &after), print_view);
		clear_sample(&before);
		before = after;
	}

	bool has_failed = !before.status;

	clear_sample(&before);
	return has_failed ? TP_EXIT_FAILURE : TP_EXIT_SUCCESS;
}
