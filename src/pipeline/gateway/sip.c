#include "inspect/gateway/sip.h"

#include "pipeline/gateway/control.h"
#include "proto/payload.h"

enum {
	/* Of the core's scratch memory: for a description, and for its message. */
	ROOM = sizeof(((struct tp_slow *)NULL)->glimpse) / 2,
	/* Of one message, so that it takes a bounded time. */
	MOST_ANNOUNCEMENTS = 16,
};

struct hearing {
	struct tp_visit *visit;
	struct tp_control *control;
	enum tp_direction direction;
	uint64_t call;
	unsigned announcements;
	bool is_refused;
};

static uint64_t call_of(const struct tp_sip_message *message)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < message->call_id.size; i++)
		hash = tp_scatter(hash ^ message->call_id.data[i]);
	return hash;
}

static uint16_t listens(void *context, struct tp_address address, uint16_t port, unsigned count)
{
	struct hearing *hearing = context;
	struct tp_announcement announcement = {hearing->direction, address, port, 0, count,
					       hearing->call};

	if (hearing->is_refused || ++hearing->announcements > MOST_ANNOUNCEMENTS)
		return port;

	enum tp_answer answer = tp_control_expect(hearing->visit, hearing->control, &announcement);

	hearing->is_refused = answer == TP_ANSWER_REFUSED;
	return answer == TP_ANSWER_EXPECTED ? announcement.public_port : port;
}

/* Acts on a message. Returns it as it is to leave, or TP_ABSENT if it must not. */
static struct tp_bytes hear(struct tp_visit *visit, struct tp_control *control,
			    enum tp_direction direction, struct tp_bytes bytes)
{
	struct tp_sip_message message;

	if (!tp_sip_parse(bytes, &message))
		return bytes;

	struct tp_crossing ends = tp_control_crossing(control, direction);
	struct hearing hearing = {visit, control, direction, .call = call_of(&message)};
	struct tp_sdp_sender sender = {ends.before.source, ends.after.source, &hearing,
				       tp_sip_starts_media(&message) ? listens : NULL};
	struct tp_rewriter body = {message.sdp, visit->core->glimpse, .room = ROOM};
	struct tp_rewriter whole = {bytes, visit->core->glimpse + ROOM, .room = ROOM};

	if (tp_sip_ends_call(&message))
		tp_control_withdraw(visit, control, hearing.call);
	tp_sdp_translate(&body, &sender);
	if (!control->sides[direction].is_rewritten)
		return bytes;

	struct tp_bytes sdp = tp_rewriter_finish(&body);

	if (hearing.is_refused || !sdp.data)
		return TP_ABSENT;
	tp_sip_translate(&whole, &message, &ends.before, &ends.after, sdp);
	return tp_rewriter_finish(&whole);
}

/* A datagram that has outgrown its link leaves in fragments, which in IPv6 need an identifier. */
static void prepare_to_split(const struct tp_visit *visit)
{
	const struct tp_role *role = &visit->core->role;
	struct tp_pieces *pieces = &tp_ticket_of(visit->packet->mbuf)->pieces;

	if (pieces->count == 0)
		pieces->identifier = (uint32_t)tp_hash_finish(
			&role->pipeline->table.secret, role->counters->tallies[TP_TALLY_BYTES]);
}

static void read_datagram(struct tp_visit *visit, struct tp_control *control)
{
	struct tp_bytes old = visit->payload, new = hear(visit, control, visit->direction, old);

	if (new.data == old.data)
		return;
	if (new.data && tp_packet_replace_payload(visit->packet, old.size, new))
		prepare_to_split(visit);
	else
		tp_visit_drop(visit, TP_DROP_GATEWAY);
}

static void read_messages(struct tp_visit *visit, struct tp_control *control,
			  enum tp_direction direction, struct tp_bytes bytes)
{
	struct tp_bytes old;

	while (tp_sip_frame(&control->sip[direction], tp_visit_budget(visit), &bytes, &old)) {
		struct tp_bytes new = hear(visit, control, direction, old);

		if (new.data)
			tp_control_replace(visit, control, direction, old, bytes.size, new);
		else
			tp_control_break_off(visit);
	}
	control->has_seen_enough =
		control->sip[TP_TO_SERVER].is_lost && control->sip[TP_TO_CLIENT].is_lost;
}

static void lose_track(struct tp_visit *visit, struct tp_control *control,
		       enum tp_direction direction)
{
	tp_sip_framer_give_up(&control->sip[direction], tp_visit_budget(visit));
}

static bool is_at_rest(const struct tp_control *control)
{
	for (const struct tp_sip_framer *each = control->sip; each < control->sip + TP_DIRECTIONS;
	     each++)
		if (each->is_lost || each->message.size > 0 || each->body_left > 0)
			return false;
	return true;
}

static size_t undecided(const struct tp_control *control, enum tp_direction direction)
{
	return control->sip[direction].message.size;
}

const struct tp_gateway_kind tp_sip_gateway = {
	.purpose = "the RTP and RTCP of its calls",
	.announced_protocol = IPPROTO_UDP,
	.patience_s = 180, /* A proxy lets a phone ring this long (RFC 3261, section 16.6). */
	.most_promises = 1024,
	.names_receiver = true,
	.read = read_messages,
	.lose_track = lose_track,
	.is_at_rest = is_at_rest,
	.undecided = undecided,
	.read_datagram = read_datagram,
};
