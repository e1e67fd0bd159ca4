/* One capture at a time, which its reader keeps alive by reading. A tenant's gives way to the
 * firewall's. */
#include "pipeline/commit.h"
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"
#include "pipeline/wiretap.h"

enum {
	LEASE_S = 5,
	WHOLE_FRAME = TP_MAX_MTU + RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN,
	BYTES_PER_READ = 256 << 10,
	FRAMES_PER_READ = 1000,
};

void tp_capture_end(struct tp_daemon *daemon)
{
	struct tp_wiretap *tap = daemon->pipeline->wiretap;

	if (!tap)
		return;
	tp_publish(daemon->pipeline->wiretap, NULL);
	tp_wait_for_readers(daemon->pipeline, tp_query_patience);
	tp_wiretap_destroy(tap);
	event_free(daemon->capture.expiry);
}

static void expire(evutil_socket_t unused, short events, void *daemon)
{
	(void)unused, (void)events;
	tp_capture_end(daemon);
}

static void renew(struct tp_daemon *daemon)
{
	event_base_update_cache_time(daemon->loop);
	evtimer_add(daemon->capture.expiry, &(struct timeval){.tv_sec = LEASE_S});
}

/* `only` is NULL for all that the viewer has. */
static void select_interfaces(struct tp_wiretap *tap, const struct tp_snapshot *snapshot,
			      const char *viewer, const struct tp_interface *only)
{
	for (size_t i = 0; i < snapshot->config->interface_count; i++) {
		const struct tp_interface *interface = tp_snapshot_interface(snapshot, i);

		if (only ? interface == only : tp_is_seen_by(viewer, interface->config->name))
			tp_wiretap_select(tap, interface, snapshot->ports[interface->port].by_vlan);
	}
}

json_t *tp_query_capture_start(struct tp_daemon *daemon, struct tp_params *params)
{
	struct tp_pipeline *pipeline = daemon->pipeline;
	const struct tp_interface *interface =
		tp_param_interface(params, "interface", pipeline->snapshot);
	struct tp_wiretap_options options = {.filter = "",
					     .is_selective = interface || params->viewer};
	uint64_t snap_length = WHOLE_FRAME;

	tp_param_text(params, "filter", &options.filter);
	tp_param_number(params, "snap-length", RTE_ETHER_HDR_LEN, UINT32_MAX, &snap_length);
	if (strlen(options.filter) > TP_MAX_TEXT)
		tp_params_fault(params, "filter", "at most 1,024 bytes");
	if (!tp_params_done(params))
		return NULL;
	if (!params->viewer && daemon->capture.tenant[0] != '\0')
		tp_capture_end(daemon);
	if (pipeline->wiretap) {
		tp_fail(params->error,
			"another capture is running; one whose reader has gone ends within %d s",
			LEASE_S);
		return NULL;
	}
	options.snap_length = (unsigned)RTE_MIN(snap_length, (uint64_t)WHOLE_FRAME);

	struct tp_wiretap *tap =
		tp_wiretap_create(&options, pipeline->express_count, params->error);

	params->is_faulty = !tap;
	if (!tap)
		return NULL;
	select_interfaces(tap, pipeline->snapshot, params->viewer, interface);
	snprintf(daemon->capture.tenant, sizeof(daemon->capture.tenant), "%s",
		 params->viewer ?: "");
	tp_publish(pipeline->wiretap, tap);
	tp_wait_for_readers(pipeline, tp_query_patience);
	daemon->capture.expiry = evtimer_new(daemon->loop, expire, daemon);
	renew(daemon);
	return json_pack("{s:o}", "capture", tp_count_view(++daemon->capture.number));
}

static bool is_current(const struct tp_daemon *daemon, struct tp_params *params)
{
	uint64_t number = 0;

	if (!tp_param_number(params, "capture", 1, INT64_MAX, &number))
		tp_params_fault(params, "capture", "what capture.start returned");
	return tp_params_done(params) &&
	       ((daemon->pipeline->wiretap && number == daemon->capture.number &&
		 strcmp(daemon->capture.tenant, params->viewer ?: "") == 0) ||
		tp_fail(params->error, "that capture has ended"));
}

/* What leaves by a link has the tag of the other end. */
static const char *interface_of(const struct tp_snapshot *snapshot,
				const struct tp_tapped_frame *frame)
{
	const struct tp_interface *interface =
		tp_frame_interface(snapshot, frame->port, frame->bytes, frame->size);

	if (interface && interface->config->other_end && frame->direction == TP_TAP_OUT)
		return interface->config->other_end->name;
	return interface ? interface->config->name : NULL;
}

static json_t *frame_view(const char *interface, const struct tp_tapped_frame *frame)
{
	return json_pack("{s:o, s:s?, s:s, s:i, s:o}", "time-us",
			 tp_count_view(frame->unix_ns / 1000), "interface", interface, "direction",
			 frame->direction == TP_TAP_IN ? "in" : "out", "length", (int)frame->length,
			 "data", tp_hex_view(frame->bytes, frame->size));
}

json_t *tp_query_capture_read(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!is_current(daemon, params))
		return NULL;

	struct tp_wiretap *tap = daemon->pipeline->wiretap;
	json_t *packets = json_array();

	for (size_t bytes = 0;
	     bytes < BYTES_PER_READ && json_array_size(packets) < FRAMES_PER_READ;) {
		const struct tp_tapped_frame *frame = tp_wiretap_take(tap);

		if (!frame)
			break;

		const char *interface = interface_of(daemon->pipeline->snapshot, frame);

		/* A commit may have given a selected VLAN to someone else. */
		if (interface ? tp_is_seen_by(params->viewer, interface) : !params->viewer)
			json_array_append_new(
				packets,
				frame_view(interface ? tp_name_for(params->viewer, interface)
						     : NULL,
					   frame));
		bytes += frame->size;
	}
	renew(daemon);
	return json_pack("{s:o, s:o}", "packets", packets, "lost",
			 tp_count_view(tp_wiretap_lost(tap)));
}

json_t *tp_query_capture_stop(struct tp_daemon *daemon, struct tp_params *params)
{
	if (!is_current(daemon, params))
		return NULL;

	uint64_t lost = tp_wiretap_lost(daemon->pipeline->wiretap);

	tp_capture_end(daemon);
	return json_pack("{s:o}", "lost", tp_count_view(lost));
}
