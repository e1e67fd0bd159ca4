#include "pipeline/screen/syn_flood.h"

#include "pipeline/outbox.h"
#include "pipeline/screen/alarm.h"
#include "pipeline/screen/syn_proxy.h"
#include "pipeline/steps.h"

enum {
	REPEAT_MS = 900 /* A TCP waits a second before it repeats a SYN. */
};

static struct tp_zone_watch *watch_of(const struct tp_role *role, const struct tp_packet *packet)
{
	return role->pipeline->screens.watches[packet->ingress->scope];
}

/* Counts a SYN. A flood holds through the next second too, so one that lasts gets nothing past. */
static bool is_flooded(const struct tp_role *role, const struct tp_packet *syn)
{
	struct tp_zone_watch *watch = watch_of(role, syn);
	uint32_t threshold = syn->ingress->zone->screens.thresholds[TP_SCREEN_SYN_FLOOD];
	uint64_t now_ms = role->now_ms, second = now_ms / 1000, until_ms = (second + 2) * 1000;

	if (tp_load(watch->syn_second) < second) {
		tp_store(watch->syn_second, second);
		tp_store(watch->syn_count, 0);
	}
	if (tp_load(watch->syn_count) < threshold)
		tp_store(watch->syn_count, tp_load(watch->syn_count) + 1);
	else if (tp_load(watch->flooded_until_ms) < until_ms)
		tp_store(watch->flooded_until_ms, until_ms);
	return now_ms < tp_load(watch->flooded_until_ms);
}

/* The server is not known yet, so the segments must fit whichever interface leads to it. */
static uint16_t fitting_mss(const struct tp_snapshot *snapshot, enum tp_family family)
{
	unsigned fitting = snapshot->least_mtu - tp_ip_header_size(family) - TP_TCP_HEADER;
	unsigned ceiling = snapshot->config->flow.tcp_mss;

	return (uint16_t)RTE_MIN(fitting, ceiling != 0 ? ceiling : UINT16_MAX);
}

static TP_RARE bool is_blocked(const struct tp_lists *lists, enum tp_family family,
			       const uint8_t *network)
{
	return tp_lists_blocks(lists, tp_header_source(network, family)) ||
	       tp_lists_blocks(lists, tp_header_destination(network, family));
}

static enum tp_drop check_syn(const struct tp_role *role, const struct tp_packet *syn,
			      enum tp_family family)
{
	const struct tp_lists *lists = &role->snapshot->lists;

	if (syn->traits & TP_TRAIT_REASSEMBLED)
		return TP_DROP_SYN_FLOOD;
	if (!tp_is_unicast(tp_header_source(syn->network, family)) ||
	    !tp_is_unicast(tp_header_destination(syn->network, family)))
		return TP_DROP_BAD_ADDRESS;
	if (unlikely(tp_load(lists->blocks)) && is_blocked(lists, family, syn->network))
		return TP_DROP_BLOCKED;
	return tp_step_checksum_holds(role, syn) ? TP_PASS : TP_DROP_BAD_CHECKSUM;
}

/* The frame keeps its tag. */
static TP_RARE void turn_frame_round(const struct tp_role *role, struct tp_packet packet)
{
	struct tp_interface guise;
	uint64_t sender = tp_mac_word(tp_packet_sender(&packet));

	tp_step_frame(role->counters, tp_way_back(&guise, &packet), &packet, sender,
		      tp_ethertype(tp_packet_family(&packet)));
}

/* The window is closed, so the client sends no data before there is a server to take it. */
static void send_cookie(struct tp_express *core, struct tp_packet *packet)
{
	const struct tp_role *role = &core->role;
	enum tp_family family = tp_packet_family(packet);
	uint32_t initial = tp_segment_read(packet).sequence;
	struct tp_syn_options offer = tp_segment_syn_options(packet), answer = offer;
	uint64_t sender = tp_mac_word(tp_packet_sender(packet));

	answer.mss = fitting_mss(role->snapshot, family);
	offer.mss = RTE_MIN(offer.mss, answer.mss);
	if (offer.window_scale != TP_NO_WINDOW_SCALE)
		answer.window_scale = TP_COOKIE_WINDOW_SCALE;

	struct tp_tcp_fields fields = {
		.sequence = tp_cookie_make(&role->pipeline->screens.cookie_key, &packet->tuple,
					   initial, offer, role->now_ms),
		.acknowledged = initial + 1,
		.flags = TP_TCP_SYN | TP_TCP_ACK,
		.ttl = TP_OWN_TTL,
		.options = answer,
	};

	tp_tuple_reverse(&packet->tuple);
	tp_turn_into_segment(packet, &fields);
	if (unlikely(packet->ingress->bridge))
		turn_frame_round(role, *packet);
	else
		tp_step_frame(role->counters, packet->ingress, packet, sender,
			      tp_ethertype(family));
	role->counters->host++;
	role->counters->cookies_sent++;
	tp_outbox_put(core, packet->ingress->port, packet->mbuf);
}

static void answer_syn(struct tp_express *core, struct tp_packet *syn)
{
	struct tp_zone_watch *watch = watch_of(&core->role, syn);
	uint64_t lapse_ms = (core->role.now_ms / TP_COOKIE_PERIOD_MS + 2) * TP_COOKIE_PERIOD_MS;
	if (tp_load(watch->cookies_until_ms) < lapse_ms)
		tp_store(watch->cookies_until_ms, lapse_ms);
	tp_alarm_raise(&core->role, syn, TP_SCREEN_SYN_FLOOD);
	send_cookie(core, syn);
}

/* A client whose acknowledgement was lost goes on to probe the window, from one number earlier. */
static void redeem_cookie(struct tp_express *core, struct tp_packet *packet)
{
	const struct tp_role *role = &core->role;
	struct tp_segment segment = tp_segment_read(packet);
	struct tp_ticket *ticket = tp_ticket_of(packet->mbuf);
	uint32_t cookie = segment.acknowledged - 1, initial = segment.sequence - 1;
	const struct tp_cookie_key *key = &role->pipeline->screens.cookie_key;

	if (!tp_cookie_holds(key, &packet->tuple, initial, cookie, role->now_ms) &&
	    (segment.end != segment.sequence ||
	     !tp_cookie_holds(key, &packet->tuple, ++initial, cookie, role->now_ms)))
		return;
	if (!tp_step_checksum_holds(role, packet))
		return;

	unsigned scale = tp_cookie_offer(cookie).window_scale;

	ticket->has_cookie = true;
	ticket->cookie = cookie;
	role->counters->cookies_accepted++;
	tp_proxy_turn_into_syn(packet, initial, cookie,
			       tp_window_shifted(segment.window, (int)tp_scale_in_use(scale)));
}

bool tp_zone_gets_cookies(const struct tp_role *role, const struct tp_interface *ingress)
{
	return ingress->zone->screens.dropping & TP_SCREEN_BIT(SYN_FLOOD) &&
	       role->now_ms <
		       tp_load(role->pipeline->screens.watches[ingress->scope]->flooded_until_ms);
}

bool tp_answer_flood(struct tp_express *core, struct tp_packet *syn, enum tp_family family)
{
	if (check_syn(&core->role, syn, family) != TP_PASS || !is_flooded(&core->role, syn))
		return false;
	answer_syn(core, syn);
	return true;
}

bool tp_screen_handshake(struct tp_express *core, struct tp_packet *packet)
{
	unsigned flags = tp_segment_read(packet).flags;

	if (flags == TP_TCP_SYN && is_flooded(&core->role, packet)) {
		if (!tp_zone_gets_cookies(&core->role, packet->ingress)) {
			tp_alarm_raise(&core->role, packet, TP_SCREEN_SYN_FLOOD);
			return true;
		}

		enum tp_drop verdict = check_syn(&core->role, packet, tp_packet_family(packet));

		if (verdict == TP_PASS)
			answer_syn(core, packet);
		else
			tp_express_drop(core, packet->mbuf, verdict);
		return false;
	}
	/* While no cookie is out, guessing one gains nothing. */
	if (!(flags & (TP_TCP_SYN | TP_TCP_RST)) && !(packet->traits & TP_TRAIT_REASSEMBLED) &&
	    core->role.now_ms < tp_load(watch_of(&core->role, packet)->cookies_until_ms))
		redeem_cookie(core, packet);
	return true;
}

bool tp_syn_comes_too_soon(const struct tp_role *role, const struct tp_packet *syn, tp_wing_id wing)
{
	uint32_t seen_ms = tp_load(role->pipeline->table.wings[wing].seen_ms);

	return is_flooded(role, syn) && (int32_t)((uint32_t)role->now_ms - seen_ms) < REPEAT_MS;
}
