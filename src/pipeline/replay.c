#include "pipeline/replay.h"

#include "base/heap.h"
#include "net/reassembly.h"
#include "pipeline/access/present.h"
#include "pipeline/express.h"
#include "pipeline/offline.h"
#include "pipeline/replay_output.h"
#include "proto/capture.h"

#include <stdlib.h>

/* The pipeline's clock starts here, whatever the capture's says. */
static const uint64_t start_ms = 1000000;
/* A longer gap is shortened to this, which outlasts every session. */
static const uint64_t longest_gap_ms = (TP_MAX_TIMEOUT_S + 3600) * UINT64_C(1000);

struct replay {
	struct tp_offline offline;
	struct tp_capture capture;
	struct tp_replay_output output;
	uint64_t now_ms;
};

static void settle(void *context)
{
	const struct replay *replay = context;

	tp_pipeline_settle(replay->offline.pipeline, replay->now_ms);
}

/* Time never goes back. It moves in steps, so that sessions end near their true time. */
static void advance_to(struct replay *replay, struct timeval time)
{
	struct tp_pipeline *pipeline = replay->offline.pipeline;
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
		bool has_sessions = replay->offline.counters.sessions_opened >
				    replay->offline.counters.sessions_ended;

		replay->now_ms =
			has_sessions ? RTE_MIN(replay->now_ms + 1000, target_ms) : target_ms;
		tp_pipeline_settle(pipeline, replay->now_ms);
	}
	pipeline->unix_offset_ms = unix_ms - (int64_t)replay->now_ms;
	tp_schedules_follow(pipeline, unix_ms / 1000, (struct tp_patience){settle, replay});
}

static enum tp_drop find_ingress(const struct tp_snapshot *snapshot,
				 const struct tp_captured *captured,
				 const struct tp_interface **ingress)
{
	if (!captured->is_ip)
		return TP_DROP_NOT_IP;
	if (captured->size < tp_ip_header_size(captured->family))
		return TP_DROP_MALFORMED;

	const struct tp_route *route = tp_router_find(
		snapshot->routers,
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
	struct tp_pipeline *pipeline = replay->offline.pipeline;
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

	struct tp_interface sender = *ingress;

	sender.vlan = ingress->slot ?: ingress->vlan;
	tp_interface_frame(&sender, &packet, tp_mac_word(ingress->mac),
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
		replay->offline.counters.drops[play(replay, &captured)]++;
	}
	tp_pipeline_end_sessions(replay->offline.pipeline);
	tp_pipeline_settle(replay->offline.pipeline, replay->now_ms + TP_REASSEMBLY_TIMEOUT_MS);
	return result == TP_CAPTURE_END;
}

static json_t *totals(const struct replay *replay)
{
	const struct tp_core_counters *counters = &replay->offline.counters;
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

	replay->offline.cache_folder = options->cache_folder;

	bool played = tp_offline_load(&replay->offline, options->config, error) &&
		      tp_capture_open(&replay->capture, options->capture, error) &&
		      tp_replay_output_open(&replay->output, options, error) &&
		      tp_offline_start(&replay->offline, tp_replay_outlets(&replay->output),
				       options->ignore_checksums, error) &&
		      play_all(replay, error) &&
		      tp_replay_output_flush(&replay->output, options, error);
	json_t *result = played ? totals(replay) : NULL;

	tp_offline_clear(&replay->offline);
	tp_replay_output_close(&replay->output);
	tp_capture_close(&replay->capture);
	free(replay);
	return result;
}
