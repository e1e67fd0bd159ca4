#include "pipeline/query/views.h"

#include "base/heap.h"

#include <stdlib.h>
#include <time.h>

const char *tp_transport_name(uint8_t protocol)
{
	static const char *const names[UINT8_MAX + 1] = {[IPPROTO_TCP] = "tcp",
							 [IPPROTO_UDP] = "udp",
							 [IPPROTO_ICMP] = "icmp",
							 [IPPROTO_ICMPV6] = "icmpv6"};

	return names[protocol];
}

json_t *tp_protocol_view(uint8_t protocol)
{
	return tp_transport_name(protocol) ? json_string(tp_transport_name(protocol))
					   : json_sprintf("%u", protocol);
}

json_t *tp_endpoints_view(const struct tp_endpoints *ends)
{
	return json_pack("{s:s, s:i, s:s, s:i}", "source", tp_address_text(ends->source).text,
			 "source-port", ends->source_port, "destination",
			 tp_address_text(ends->destination).text, "destination-port",
			 ends->destination_port);
}

json_t *tp_count_view(uint64_t count)
{
	return json_integer((json_int_t)count);
}

json_t *tp_traffic_view(struct tp_traffic traffic)
{
	return json_pack("{s:o, s:o}", "packets", tp_count_view(traffic.packets), "bytes",
			 tp_count_view(traffic.bytes));
}

json_t *tp_time_view(const struct tp_pipeline *pipeline, uint64_t clock_ms)
{
	int64_t unix_ms = (int64_t)clock_ms + tp_load(pipeline->unix_offset_ms);
	char text[32];
	struct tm parts;

	if (clock_ms == 0)
		return json_null();
	strftime(text, sizeof(text), "%FT%T", gmtime_r(&(time_t){unix_ms / 1000}, &parts));
	return json_sprintf("%s.%03dZ", text, (int)(unix_ms % 1000));
}

json_t *tp_hex_view(const uint8_t *bytes, size_t size)
{
	char *text = tp_allocate(size, 2);

	for (size_t i = 0; i < size; i++) {
		text[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
		text[2 * i + 1] = "0123456789abcdef"[bytes[i] & 0xf];
	}

	json_t *view = json_stringn_nocheck(text, 2 * size);

	free(text);
	return view;
}

const struct tp_interface *tp_frame_interface(const struct tp_snapshot *snapshot, unsigned port,
					      const uint8_t *frame, size_t size)
{
	return tp_snapshot_receiver(snapshot, port, frame, size);
}

const char *tp_action_name(enum tp_action action)
{
	static const char *const names[] = {[TP_ACTION_DENY] = "deny",
					    [TP_ACTION_PERMIT] = "permit",
					    [TP_ACTION_REJECT] = "reject"};

	return names[action];
}
