/* The benchmark's traffic generator. tools/benchmark/traffic.py runs it, and makes all judgements.
 *
 *     turnpike-generator DPDK-OPTION... -- INSIDE-PORT OUTSIDE-PORT WORKLOAD
 *
 * It prints a line of JSON once its links are up. Then each line of input is a job, and is answered
 * by a line with what was counted. An empty line ends the running job early, and the end of input
 * ends the program. */
#include "exchange.h"
#include "honest.h"
#include "playback.h"
#include "probe.h"
#include "siege.h"
#include "tunnel.h"
#include "watch.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_eal.h>
#include <rte_errno.h>

static struct workload workload;
static bool is_stream_prepared;

static uint64_t to_cycles(double seconds)
{
	return seconds * rte_get_tsc_hz();
}

static double to_seconds(uint64_t cycles)
{
	return (double)cycles / rte_get_tsc_hz();
}

static void unpack(json_t *job, const char *format, ...)
{
	json_error_t error;
	va_list arguments;

	va_start(arguments, format);
	if (json_vunpack_ex(job, &error, 0, format, arguments) != 0)
		errx(EXIT_FAILURE, "job: %s", error.text);
	va_end(arguments);
}

static enum exchange_end parse_end(const char *name)
{
	static const char *const names[] = {
		[UNTIL_FIRST] = "first", [UNTIL_OPEN] = "open", [UNTIL_CLOSED] = "closed"};

	for (enum exchange_end end = 0; end < RTE_DIM(names); end++)
		if (strcmp(name, names[end]) == 0)
			return end;
	errx(EXIT_FAILURE, "an exchange cannot last until \"%s\"", name);
}

static const struct tally *run_exchange(json_t *job, uint64_t patience)
{
	const char *until = "";
	int window;

	unpack(job, "{s:s, s:i}", "until", &until, "window", &window);
	is_stream_prepared = false;
	return crew_run(exchange_job, &(struct exchange_order){parse_end(until), window, patience},
			STDIN_FILENO);
}

static const struct tally *run_probe(json_t *job, uint64_t patience)
{
	int port = 0;

	unpack(job, "{s?i}", "forbidden-port", &port);
	return crew_run(probe_job, &(struct probe_order){rte_cpu_to_be_16(port), patience},
			STDIN_FILENO);
}

static void parse_sizes(json_t *list, unsigned sizes[SIZE_CYCLE])
{
	unsigned least = RTE_MAX(frame_overhead(&workload) + frame_least_payload(&workload),
				 (unsigned)RTE_ETHER_MIN_LEN);
	size_t count = json_array_size(list);

	if (count == 0 || SIZE_CYCLE % count != 0)
		errx(EXIT_FAILURE, "the number of frame sizes must divide %d", SIZE_CYCLE);
	for (unsigned i = 0; i < SIZE_CYCLE; i++) {
		sizes[i] = json_integer_value(json_array_get(list, i % count));
		if (sizes[i] < least || sizes[i] > RTE_ETHER_MAX_LEN)
			errx(EXIT_FAILURE, "these frames can have %u to %d bytes, not %u", least,
			     RTE_ETHER_MAX_LEN, sizes[i]);
	}
}

static void prepare_stream(void)
{
	if (!is_stream_prepared)
		crew_run(stream_prepare_job, NULL, STDIN_FILENO);
	is_stream_prepared = true;
}

static const struct tally *run_stream(json_t *job, uint64_t patience)
{
	double seconds, rate;
	int window, timed, foreign;
	json_t *sizes;

	unpack(job, "{s:o, s:F, s:F, s:i, s:b, s:b}", "sizes", &sizes, "seconds", &seconds, "rate",
	       &rate, "window", &window, "timed", &timed, "foreign", &foreign);
	if (timed && workload.tcp)
		errx(EXIT_FAILURE, "only UDP frames have room for a time stamp");

	struct stream_order order = {
		.cycles = to_cycles(seconds),
		.frames_per_cycle = rate / rte_get_tsc_hz(),
		.window = window,
		.timed = timed,
		.foreign = foreign,
		.patience = patience,
	};

	parse_sizes(sizes, order.sizes);
	prepare_stream();
	return crew_run(stream_job, &order, STDIN_FILENO);
}

static const struct tally *run_siege(json_t *job, uint64_t patience)
{
	struct siege_order order = {.patience = patience};
	double seconds, *rates = order.per_second;
	json_t *sizes;

	unpack(job, "{s:o, s:F, s:F, s:F, s:F, s:i}", "sizes", &sizes, "seconds", &seconds, "open",
	       &rates[OPEN], "honest", &rates[HONEST], "forged", &rates[FORGED], "repeats",
	       &order.repeats);
	if (!workload.tcp || workload.ipv6)
		errx(EXIT_FAILURE, "a siege needs TCP over IPv4");
	order.cycles = to_cycles(seconds);
	parse_sizes(sizes, order.sizes);
	prepare_stream();
	/* The last connection begins early enough for all its repeats to meet the flood. */
	honest_prepare(&workload, rates[HONEST] * RTE_MAX(seconds - order.repeats, 0.0));
	return crew_run(siege_job, &order, STDIN_FILENO);
}

static const struct tally *run_playback(json_t *job, uint64_t patience)
{
	const char *path = "";

	unpack(job, "{s:s}", "file", &path);
	return crew_run(playback_job, &(struct playback_order){path, patience}, STDIN_FILENO);
}

static const struct tally *run_tunnel(json_t *job, uint64_t patience)
{
	json_int_t first_peer, device_address;
	int decrypting, batch, window, first_spi;
	unsigned sizes[SIZE_CYCLE];
	double seconds;
	json_t *list;

	unpack(job, "{s:o, s:F, s:b, s:i, s:i, s:I, s:i, s:I}", "sizes", &list, "seconds", &seconds,
	       "decrypting", &decrypting, "batch", &batch, "window", &window, "first-peer",
	       &first_peer, "first-spi", &first_spi, "device-address", &device_address);
	if (!workload.tunnelled || workload.tcp || workload.ipv6 || crew_size() > 1)
		errx(EXIT_FAILURE, "tunnels need UDP over IPv4, and one worker");
	parse_sizes(list, sizes);

	struct tunnel_order order = {
		.peers = {first_peer, first_spi, device_address},
		.from = decrypting ? OUTSIDE : INSIDE,
		.size = sizes[0],
		.batch = batch,
		.window = window,
		.cycles = to_cycles(seconds),
		.patience = patience,
	};

	return crew_run(tunnel_job, &order, STDIN_FILENO);
}

static const struct tally *run(json_t *job)
{
	const char *kind = "";
	double patience = 0;

	unpack(job, "{s:s, s:F}", "job", &kind, "patience", &patience);
	if (strcmp(kind, "exchange") == 0)
		return run_exchange(job, to_cycles(patience));
	if (strcmp(kind, "probe") == 0)
		return run_probe(job, to_cycles(patience));
	if (strcmp(kind, "drain") == 0)
		return crew_run(probe_drain_job, NULL, STDIN_FILENO);
	if (strcmp(kind, "stream") == 0)
		return run_stream(job, to_cycles(patience));
	if (strcmp(kind, "siege") == 0)
		return run_siege(job, to_cycles(patience));
	if (strcmp(kind, "playback") == 0)
		return run_playback(job, to_cycles(patience));
	if (strcmp(kind, "tunnel") == 0)
		return run_tunnel(job, to_cycles(patience));
	errx(EXIT_FAILURE, "there is no job \"%s\"", kind);
}

static json_t *describe(const struct tally *tally, uint64_t missed)
{
	json_t *flaws = json_object(), *events = json_object();

	for (enum flaw flaw = FLAW_NONE + 1; flaw < FLAWS; flaw++) {
		if (tally->flaws[flaw] > 0)
			json_object_set_new(flaws, flaw_names[flaw],
					    json_integer(tally->flaws[flaw]));
	}
	for (enum event event = 0; event < EVENTS; event++)
		json_object_set_new(events, event_names[event], json_integer(tally->events[event]));
	return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:o, s:o, s:f, s:f, s:f, s:f, s:f}",
			 "sent", tally->progress.sent, "received", tally->progress.received,
			 "finished", tally->progress.finished, "checked", tally->checked,
			 "backlogged", tally->backlogged, "missed", missed, "flaws", flaws,
			 "events", events, "watched_until", watch_barred_by(tally), "seconds",
			 to_seconds(tally->cycles), "longest_pause",
			 to_seconds(tally->longest_pause), "median_latency",
			 to_seconds(histogram_quantile(&tally->latency, 0.5)), "tail_latency",
			 to_seconds(histogram_quantile(&tally->latency, 0.99)));
}

static void say(json_t *message)
{
	json_dumpf(message, stdout, JSON_COMPACT);
	putchar('\n');
	fflush(stdout);
	json_decref(message);
}

static json_t *parse_json(const char *text)
{
	json_error_t error;
	json_t *value = json_loads(text, 0, &error);

	if (!value)
		errx(EXIT_FAILURE, "not JSON: %s", error.text);
	return value;
}

static void serve(void)
{
	char *line = NULL;
	size_t size;

	/* An empty line must stay in the pipe, where the crew looks for it. */
	setvbuf(stdin, NULL, _IONBF, 0);
	while (getline(&line, &size, stdin) > 0) {
		if (line[0] == '\n')
			continue;

		json_t *job = parse_json(line);
		uint64_t missed = ports_missed();
		const struct tally *tally = run(job);

		say(describe(tally, ports_missed() - missed));
		json_decref(job);
	}
	free(line);
}

int main(int argc, char **argv)
{
	rte_openlog_stream(stderr);

	int used = rte_eal_init(argc, argv);

	if (used < 0)
		errx(EXIT_FAILURE, "DPDK did not start: %s", rte_strerror(rte_errno));
	if (argc - used != 4 || crew_size() == 0)
		errx(2, "needs two cores, two ports and a workload; run it through tools/bench");
	argv += used;

	json_t *description = parse_json(argv[3]);

	workload_init(&workload, description);
	json_decref(description);
	if (workload.tunnelled)
		peer_init(&workload);
	ports_start((const char *[]){argv[1], argv[2]}, crew_size(), workload.ring);
	crew_init(&workload);
	say(json_pack("{s:i}", "megabits", ports_megabits()));
	serve();
	ports_stop();
	return EXIT_SUCCESS;
}
