#include "pipeline/replay.h"

#include "base/heap.h"
#include "config/load.h"
#include "net/reassembly.h"
#include "pipeline/express.h"
#include "pipeline/replay_output.h"
#include "proto/capture.h"
#include "runtime/eal.h"
#include "runtime/objects.h"

#include <stdlib.h>

/* The pipeline's clock starts here, whatever the capture's says. */
static const uint64_t start_ms = 1000000;
/* A longer gap is shortened to this, which outlasts every session. */
static const uint64_t longest_gap_ms = (TP_MAX_TIMEOUT_S + 3600) * UINT64_C(1000);

struct replay {
	struct tp_config *config;
	struct tp_capture capture;
	struct tp_replay_output output;
	struct tp_pipeline *pipeline;
	struct tp_core_counters counters;
	uint64_t now_ms;
};

static bool load_config(struct replay *replay, const char *path, struct tp_error *error)
{
	struct tp_problems problems = {0};
	json_t *document = tp_config_read_file(path, &problems);

	if (document)
		replay->config = tp_config_from_json(document, &problems);
	json_decref(document);
	tp_problems_log(&problems, path);
	tp_problems_clear(&problems);
	return replay->config || tp_fail(error, "%s is not a valid configuration", path);
}

static bool start_pipeline(struct replay *replay, bool ignore_checksums, struct tp_error *error)
{
	static const struct tp_core_plan plan = {.cores = {{0, true, true}}, 1, 1, 1, {{0}}};
	static const struct tp_mac macs[TP_MAX_PORTS];
	unsigned count = tp_pipeline_buffer_count(&plan);
	struct tp_eal_needs eal = {
		.heap_size = tp_buffers_size(count, TP_MAX_MTU) +
			     tp_pipeline_heap_size(&plan, replay->config->dataplane.max_sessions),
	};

	if (!tp_eal_start(&eal, error))
		return false;

	/* The seed is fixed, so that a replay gives the same ports each time. */
	struct tp_pipeline_needs needs = {
		.config = replay->config,
		.plan = &plan,
		.counters = &replay->counters,
		.buffers = tp_buffers_create(count, TP_MAX_MTU),
		.port_macs = macs,
		.outlets = tp_replay_outlets(&replay->output),
		.ignore_links = true,
		.ignore_checksums = ignore_checksums,
	};

	if (!needs.buffers)
		return tp_fail(error, "no memory for %u packet buffers", count);
	replay->pipeline = tp_pipeline_create(&needs, error);
	return replay->pipeline != NULL;
}

/* Time never goes back. It moves in steps, so that sessions end near their true time. */
static void advance_to(struct replay *replay, struct timeval time)
{
	struct tp_pipeline *pipeline = replay->pipeline;
	int64_t unix_ms = (int64_t)RTE_MIN((uint64_t)time.tv_sec, (uint64_t)UINT32_MAX) * 1000 +
			  time.tv_usec / 1000;
	int64_t gap_ms = replay->now_ms == 0
				 ? 0
				 : unix_ms - pipeline->unix_offset_ms - (int64_t)replay->now_ms;

	replay->output.time = time;
	if (gap_ms < 0)
		return;

	uint64_t target_ms =
		RTE_MAX(replay->now_ms, start_ms) + RTE_MIN((uint64_t)gap_ms, longest_gap_ms);

	while (replay->now_ms < target_ms) {
		bool has_sessions =
			replay->counters.sessions_opened > replay->counters.sessions_ended;

		replay->now_ms =
			has_sessions ? RTE_MIN(replay->now_ms + 1000, target_ms) : target_ms;
		tp_pipeline_settle(pipeline, replay->now_ms);
	}
	pipeline->unix_offset_ms = unix_ms - (int64_t)replay->now_ms;
}

static enum tp_drop find_ingress(const struct tp_snapshot *snapshot,
				 const struct tp_captured *captured,
				 const struct tp_interface **ingress)
{
	if (!captured->is_ip)
		return TP_DROP_NOT_IP;
	if (captured->size < tp_ip_header_size(captured->family))
		return TP_DROP_MALFORMED;

	const struct tp_route *route = tp_routes_find(
		&snapshot->routes,
		tp_address_read(captured->family,
				captured->network + tp_source_offset(captured->family)));

	if (route->kind != TP_ROUTE_FORWARD)
		return route->kind == TP_ROUTE_LOCAL ? TP_DROP_BAD_ADDRESS
						     : TP_DROP_NO_RETURN_ROUTE;
	*ingress = &snapshot->interfaces[route->paths[0].interface];
	return TP_PASS;
}

/* A packet from a capture can be larger than any buffer. */
static struct rte_mbuf *copy_to_chain(struct rte_mempool *buffers, const uint8_t *bytes,
				      uint32_t size)
{
	struct rte_mbuf *head = NULL;

	for (uint32_t done = 0; done < size;) {
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(buffers);

		if (!mbuf) {
			rte_pktmbuf_free(head);
			return NULL;
		}

		uint16_t part =
			(uint16_t)RTE_MIN(size - done, (uint32_t)rte_pktmbuf_tailroom(mbuf));

		memcpy(rte_pktmbuf_append(mbuf, part), bytes + done, part);
		done += part;
		if (head)
			rte_pktmbuf_chain(head, mbuf);
		else
			head = mbuf;
	}
	return head;
}

static enum tp_drop play(struct replay *replay, const struct tp_captured *captured)
{
	struct tp_pipeline *pipeline = replay->pipeline;
	const struct tp_interface *ingress;
	enum tp_drop verdict = find_ingress(pipeline->snapshot, captured, &ingress);

	if (verdict != TP_PASS)
		return verdict;

	struct tp_packet packet = {
		.mbuf = copy_to_chain(pipeline->buffers, captured->network, captured->size),
		.length = captured->size,
	};

	if (!packet.mbuf)
		return TP_DROP_NO_BUFFER;
	packet.network = rte_pktmbuf_mtod(packet.mbuf, uint8_t *);
	tp_interface_frame(ingress, &packet, tp_mac_word(ingress->mac),
			   tp_ethertype(captured->family));
	tp_express_receive(pipeline->express[0], ingress->port, &packet.mbuf, 1);
	tp_pipeline_settle(pipeline, replay->now_ms);
	return TP_PASS;
}

static bool play_all(struct replay *replay, struct tp_error *error)
{
	struct tp_captured captured;
	enum tp_capture_result result;

	while ((result = tp_capture_read(&replay->capture, &captured, error)) ==
	       TP_CAPTURE_PACKET) {
		advance_to(replay, captured.time);
		replay->counters.drops[play(replay, &captured)]++;
	}
	tp_pipeline_end_sessions(replay->pipeline);
	tp_pipeline_settle(replay->pipeline, replay->now_ms + TP_REASSEMBLY_TIMEOUT_MS);
	return result == TP_CAPTURE_END;
}

static json_t *totals(const struct replay *replay)
{
	const struct tp_core_counters *counters = &replay->counters;
	json_t *dropped = json_object();

	for (enum tp_drop reason = TP_PASS + 1; reason < TP_DROPS; reason++)
		if (counters->drops[reason] > 0)
			json_object_set_new(dropped, tp_drop_name(reason),
					    json_integer((json_int_t)counters->drops[reason]));
	return json_pack("{s:I, s:I, s:I, s:I, s:I, s:o}", "packets",
			 (json_int_t)replay->capture.count, "forwarded",
			 (json_int_t)counters->express + (json_int_t)counters->slow, "express",
			 (json_int_t)counters->express, "host", (json_int_t)counters->host,
			 "sessions", (json_int_t)counters->sessions_opened, "dropped", dropped);
}

json_t *tp_replay(const struct tp_replay_options *options, struct tp_error *error)
{
	struct replay *replay = tp_allocate_lines(sizeof(*replay));
	bool played = load_config(replay, options->config, error) &&
		      tp_capture_open(&replay->capture, options->capture, error) &&
		      tp_replay_output_open(&replay->output, options, error) &&
		      start_pipeline(replay, options->ignore_checksums, error) &&
		      play_all(replay, error) &&
		      tp_replay_output_flush(&replay->output, options, error);
	json_t *result = played ? totals(replay) : NULL;

	tp_pipeline_destroy(replay->pipeline);
	tp_replay_output_close(&replay->output);
	tp_capture_close(&replay->capture);
	tp_config_free(replay->config);
	free(replay);
	return result;
}
