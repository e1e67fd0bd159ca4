/* turnpike capture: live packets from the data plane's tap, or dropped ones from its recorder. */
#include "base/heap.h"
#include "base/log.h"
#include "cli/capture/sink.h"
#include "cli/query.h"
#include "cli/text.h"
#include "cli/values.h"
#include "ipc/clock.h"
#include "ipc/json_text.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
	IDLE_PAUSE_MS = 20,
	LAST_READS = 16, /* After the end, for what the tap still holds. */
	ALL_RECORDS = 10000,
};

struct capture {
	const struct tp_invocation *invocation;
	struct tp_sink sink;
	long long number, wanted, lost;
};

static volatile sig_atomic_t is_interrupted;

static void on_signal(int signal_number)
{
	(void)signal_number;
	is_interrupted = true;
}

/* A write goes on after the first signal, so that no packet is cut. A second one kills. */
static void catch_signals(void)
{
	static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
	struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_RESETHAND};

	for (size_t i = 0; i < TP_COUNT(endings); i++)
		sigaction(endings[i], &action, NULL);
}

static json_t *ask_tap(struct capture *capture, const char *method)
{
	json_t *result = tp_query(capture->invocation, method,
				  json_pack("{sI}", "capture", (json_int_t)capture->number));

	if (result)
		capture->lost = tp_number_at(result, "lost");
	return result;
}

static bool start(struct capture *capture)
{
	json_t *params = tp_option_parameters(capture->invocation);
	char *filter = tp_join(capture->invocation->operands);

	json_object_set_new(params, "filter", tp_json_string(filter));
	free(filter);

	json_t *result = tp_query(capture->invocation, "capture.start", params);

	capture->number = tp_number_at(result, "capture");
	json_decref(result);
	return capture->number > 0;
}

/* How many packets came, or -1 after a failure. */
static long read_some(struct capture *capture)
{
	json_t *result = ask_tap(capture, "capture.read");
	const json_t *packets = json_object_get(result, "packets");
	long count = result ? (long)json_array_size(packets) : -1;

	for (long i = 0; i < count && capture->sink.count < capture->wanted; i++)
		tp_sink_add(&capture->sink, json_array_get(packets, i));
	json_decref(result);
	return count;
}

static bool follow(struct capture *capture)
{
	long long duration_s = tp_option_number(capture->invocation, "--duration", 0);
	uint64_t end_ms = duration_s > 0 ? tp_shared_clock_ms() + duration_s * 1000 : UINT64_MAX;
	unsigned last_reads = 0;
	long count = 0;

	while (count >= 0 && capture->sink.count < capture->wanted &&
	       tp_sink_flush(&capture->sink, count == 0 ? IDLE_PAUSE_MS : 0)) {
		bool is_ending = is_interrupted || tp_shared_clock_ms() >= end_ms;

		count = read_some(capture);
		if (is_ending && (count == 0 || ++last_reads == LAST_READS))
			break;
	}
	return count >= 0;
}

static bool is_named_pipe(const char *path)
{
	struct stat facts;

	return path && stat(path, &facts) == 0 && S_ISFIFO(facts.st_mode);
}

/* A file is opened last, so that a mistyped filter does not empty it. A named pipe is opened
 * first, as the tap would not wait for its reader. */
static bool capture_live(struct capture *capture)
{
	if (is_named_pipe(capture->sink.path) && !tp_sink_open(&capture->sink))
		return false;
	catch_signals();
	if (!start(capture))
		return false;

	bool is_open = tp_sink_open(&capture->sink);

	if (is_open)
		tp_log("capturing");
	if (is_open && !follow(capture))
		return false;
	json_decref(ask_tap(capture, "capture.stop"));
	return is_open;
}

static bool capture_drops(struct capture *capture)
{
	const char *interface = tp_option_value(capture->invocation, "--interface");
	json_t *result = tp_query(capture->invocation, "drops.recent",
				  json_pack("{si}", "limit", ALL_RECORDS));
	json_t *chosen = json_array(), *drop;
	bool is_open = result && tp_sink_open(&capture->sink);
	size_t index;

	json_array_foreach (json_object_get(result, "drops"), index, drop)
		if (!interface || strcmp(tp_text_at(drop, "interface"), interface) == 0)
			json_array_append(chosen, drop);
	json_array_foreach (chosen, index, drop)
		if (is_open && (long long)(json_array_size(chosen) - index) <= capture->wanted)
			tp_sink_add(&capture->sink, drop);
	json_decref(chosen);
	json_decref(result);
	return is_open;
}

static void report(const struct capture *capture)
{
	const struct tp_sink *sink = &capture->sink;

	tp_log("%lld packet%s captured, %lld lost", sink->count, tp_plural(sink->count),
	       capture->lost);
	if (sink->json && sink->path && strcmp(sink->path, "-") != 0)
		printf("{\"packets\":%lld,\"lost\":%lld}\n", sink->count, capture->lost);
}

enum tp_exit tp_command_capture(const struct tp_invocation *invocation)
{
	struct capture capture = {invocation, tp_sink_for(invocation),
				  .wanted = tp_option_number(invocation, "--count", LLONG_MAX)};
	bool wants_drops = tp_option_value(invocation, "--drops") != NULL;

	if (wants_drops && (invocation->operands[0] || tp_option_value(invocation, "--duration")))
		return tp_wrong_usage(invocation, "--drops reads what is recorded, so it takes no "
						  "filter and no --duration");
	signal(SIGPIPE, SIG_IGN);

	bool succeeded = wants_drops ? capture_drops(&capture) : capture_live(&capture);

	succeeded = tp_sink_close(&capture.sink) && succeeded;
	if (succeeded || capture.sink.count > 0)
		report(&capture);
	return succeeded ? TP_EXIT_SUCCESS : TP_EXIT_FAILURE;
}
