#include "pipeline/access/redirect.h"

#include "inspect/protocol/text.h"
#include "pipeline/emit.h"
#include "pipeline/steps.h"
#include "proto/build.h"

#include <ctype.h>

#define ANSWER \
	"HTTP/1.1 302 Found\r\nCache-Control: no-store\r\nConnection: close\r\n" \
	"Content-Length: 0\r\nLocation: https://%s%s%s%s/%s%s\r\n\r\n"

enum {
	HTTP_PORT = 80,
	HTTPS_PORT = 443,
	LONGEST_REQUEST = 2048, /* Of what is looked at. */
	LONGEST_TARGET = 700, /* Once escaped. The answer then fits any link of IPv6. */
	LONGEST_ANSWER = 1200,
	WINDOW = 16384,
};

/* The client's way to the page. False if it has none. In a pair, a tap has the member's own address
 * in place of the shared one. */
static bool find_host(const struct tp_portal_config *portal, const struct tp_interface *ingress,
		      struct tp_address client, struct tp_address *own)
{
	if (ingress->bridge)
		ingress = ingress->bridge->gateway;
	return portal->host || (ingress && (tp_interface_own_address_for(ingress, client, own) ||
					    tp_interface_shared_address_for(ingress, client, own)));
}

static bool is_for_some_user(const struct tp_classifier_rule *rule, const void *context)
{
	const struct tp_decision *decision = context;
	const struct tp_conditions *conditions = rule->match->conditions;
	const struct tp_policy_config *policy =
		container_of(rule->match, const struct tp_policy_config, rule.match);

	return policy->action == TP_ACTION_PERMIT && conditions &&
	       tp_conditions_unmet(conditions, &decision->circumstances,
				   decision->original.source) == TP_CONDITION_USER;
}

TP_RARE bool tp_has_policy_for_users(const struct tp_snapshot *snapshot,
				     const struct tp_query *query,
				     const struct tp_decision *decision)
{
	struct tp_rule_filter earlier = {decision->policy_index, is_for_some_user, decision};
	struct tp_query for_anybody = *query;
	struct tp_address own;

	for_anybody.circumstances = NULL;
	return decision->protocol == IPPROTO_TCP &&
	       decision->original.destination_port == HTTP_PORT &&
	       snapshot->config->portal.port != 0 && decision->circumstances.may_be_signed_in &&
	       find_host(&snapshot->config->portal, decision->ingress, decision->original.source,
			 &own) &&
	       !tp_person_at(&decision->circumstances, decision->original.source) &&
	       tp_classify_among(&snapshot->policies, &for_anybody, earlier) < earlier.end;
}

struct target {
	char text[LONGEST_TARGET + sizeof("%00")];
	size_t size;
};

static bool add_escaped(struct target *target, struct tp_bytes part)
{
	for (size_t i = 0; i < part.size; i++) {
		bool is_plain = isalnum(part.data[i]) || part.data[i] == '.' || part.data[i] == '-';

		if (target->size >= LONGEST_TARGET)
			return false;
		target->size += (size_t)sprintf(target->text + target->size,
						is_plain ? "%c" : "%%%02X", part.data[i]);
	}
	return true;
}

static bool is_visible(uint8_t byte)
{
	return byte > ' ';
}

/* The word after the first `mark`. It is empty unless it ends within the text. */
static struct tp_bytes word_after(struct tp_bytes text, struct tp_bytes mark)
{
	const uint8_t *found = memmem(text.data, text.size, mark.data, mark.size);
	struct tp_bytes rest =
		tp_bytes_after(text, found ? (size_t)(found - text.data) + mark.size : text.size);
	size_t size = tp_text_span(rest, is_visible);

	return tp_bytes_first(rest, size < rest.size ? size : 0);
}

/* What the browser asked for. It is only a courtesy, so any request that is not plain has none. */
static bool find_target(struct tp_bytes request, struct target *target)
{
	struct tp_bytes host = word_after(request, TP_BYTES("\r\nHost: "));
	struct tp_bytes path = word_after(request, TP_BYTES(" "));

	return host.size > 0 && tp_text_starts_with(request, TP_BYTES("GET /")) &&
	       add_escaped(target, TP_BYTES("http://")) && add_escaped(target, host) &&
	       add_escaped(target, path);
}

static size_t write_answer(char answer[LONGEST_ANSWER], const struct tp_portal_config *portal,
			   const struct tp_packet *packet, unsigned size)
{
	uint8_t room[LONGEST_REQUEST];
	struct tp_bytes request = {.size = RTE_MIN(size, sizeof(room))};
	struct tp_address own = {0};
	struct target target = {0};
	char port[sizeof(":65535")] = "";

	find_host(portal, packet->ingress, tp_packet_source(packet), &own);
	if (portal->port != HTTPS_PORT)
		sprintf(port, ":%u", portal->port);
	request.data =
		rte_pktmbuf_read(packet->mbuf, tp_packet_link_size(packet) + packet->length - size,
				 (uint32_t)request.size, room);

	struct tp_address_text address = tp_address_text(own);
	const char *host = portal->host ?: address.text;
	bool is_ipv6 = strchr(host, ':'), has_target = find_target(request, &target);

	return (size_t)snprintf(answer, LONGEST_ANSWER, ANSWER, is_ipv6 ? "[" : "", host,
				is_ipv6 ? "]" : "", port, has_target ? "?to=" : "",
				has_target ? target.text : "");
}

static void send_back(struct tp_slow *core, const struct tp_packet *packet,
		      struct tp_tcp_fields fields, struct tp_bytes data)
{
	struct tp_packet out = {.tuple = packet->tuple};

	if (!tp_emit_begin(core, tp_ticket_of(packet->mbuf)->origin, &out))
		return;
	fields.ttl = TP_OWN_TTL;
	tp_tuple_reverse(&out.tuple);
	if (data.size > 0)
		tp_build_segment_with(&out, &fields, data);
	else
		tp_build_segment(&out, &fields);
	tp_emit_answer(core, &out, packet);
}

static void answer_request(struct tp_slow *core, const struct tp_packet *packet,
			   struct tp_segment segment, unsigned size)
{
	char answer[LONGEST_ANSWER];
	struct tp_tcp_fields fields = {segment.acknowledged, segment.end, WINDOW,
				       .flags = TP_TCP_ACK | TP_TCP_FIN};

	size = (unsigned)write_answer(answer, &core->role.snapshot->config->portal, packet, size);
	send_back(core, packet, fields, (struct tp_bytes){(uint8_t *)answer, size});
}

/* The screens must not take these cookies for theirs. */
static struct tp_cookie_key key_of(const struct tp_pipeline *pipeline)
{
	struct tp_cookie_key key = pipeline->screens.cookie_key;

	key.bytes[0] ^= 1;
	return key;
}

static void reset(struct tp_slow *core, const struct tp_packet *packet, struct tp_segment segment)
{
	send_back(core, packet, (struct tp_tcp_fields){segment.acknowledged, .flags = TP_TCP_RST},
		  TP_BYTES(""));
}

/* Whatever else would be sent again and again, such as the client's FIN, gets a reset. So does a
 * connection whose sign-in has ended, and its browser then asks anew. */
static void converse(struct tp_slow *core, const struct tp_packet *packet)
{
	struct tp_cookie_key key = key_of(core->role.pipeline);
	struct tp_segment segment = tp_segment_read(packet);
	struct tp_syn_options offer = {.mss = TP_IPV6_MIN_MTU - 60,
				       .window_scale = TP_NO_WINDOW_SCALE};
	unsigned length = segment.end - segment.sequence,
		 size = length - !!(segment.flags & TP_TCP_FIN);
	uint64_t now_ms = core->role.now_ms;

	if (segment.flags == TP_TCP_SYN)
		send_back(core, packet,
			  (struct tp_tcp_fields){
				  tp_cookie_make(&key, &packet->tuple, 0, offer, now_ms),
				  segment.sequence + 1, WINDOW, .flags = TP_TCP_SYN | TP_TCP_ACK,
				  .options = offer},
			  TP_BYTES(""));
	else if ((segment.flags & ~TP_TCP_FIN) != TP_TCP_ACK || length == 0)
		return;
	else if (size > 0 &&
		 tp_cookie_holds(&key, &packet->tuple, 0, segment.acknowledged - 1, now_ms))
		answer_request(core, packet, segment, size);
	else
		reset(core, packet, segment);
}

/* A client that has had the cookie of a screen counts on other numbers, and is owed a reset. */
TP_RARE void tp_redirect(struct tp_slow *core, const struct tp_packet *packet)
{
	if (!tp_ticket_of(packet->mbuf)->has_cookie && tp_step_checksum_holds(&core->role, packet))
		converse(core, packet);
	tp_emit_refusal(core, packet, TP_DROP_SIGN_IN_NEEDED, 0);
}

TP_RARE void tp_reset_spare_connection(struct tp_slow *core, const struct tp_packet *packet)
{
	struct tp_segment segment = tp_segment_read(packet);

	if (packet->tuple.key.ends.destination_port == RTE_BE16(HTTP_PORT) &&
	    segment.flags == TP_TCP_ACK && segment.end != segment.sequence &&
	    tp_step_checksum_holds(&core->role, packet))
		reset(core, packet, segment);
}
