/* Most of nDPI's dissectors judge by a connection's first segment. So that it does not matter where
 * the opening was cut, each further piece of it is also tried joined to those before. */
#include "inspect/application/identifier.h"

#include "inspect/application/caches.h"
#include "inspect/application/heap.h"
#include "inspect/application/likeness.h"

#include <ndpi_api.h>
#include <stdlib.h>
#include <string.h>

enum {
	/* After a packet, in case a dissector reads past its end. */
	SLACK = UINT16_MAX,
};

struct tp_identifier {
	struct ndpi_detection_module_struct *module;
	struct tp_ndpi_caches caches;
	uint8_t packet[TP_LIKENESS_HEADERS + TP_IDENTIFY_BYTES + SLACK];
};

/* One call of tp_identify. */
struct turn {
	struct tp_identifier *identifier;
	struct tp_identification *subject;
	enum tp_direction direction;
	uint64_t now_ms;
};

struct tp_identifier *tp_identifier_create(void)
{
	struct tp_identifier *identifier = calloc(1, sizeof(*identifier));
	NDPI_PROTOCOL_BITMASK all;

	tp_ndpi_heap_install();
	if (!identifier || !(identifier->module = ndpi_init_detection_module(ndpi_no_prefs))) {
		free(identifier);
		return NULL;
	}
	NDPI_BITMASK_SET_ALL(all);
	ndpi_set_protocol_detection_bitmask2(identifier->module, &all);
	/* It would tell the directions by their ports, which can be equal. */
	ndpi_set_detection_preferences(identifier->module, ndpi_pref_direction_detect_disable, 1);
	ndpi_finalize_initialization(identifier->module);
	return identifier;
}

void tp_identifier_destroy(struct tp_identifier *identifier)
{
	if (!identifier)
		return;
	tp_ndpi_caches_clear(&identifier->caches);
	ndpi_exit_detection_module(identifier->module);
	free(identifier);
}

/* nDPI is shown no packets but those with something to read, so it is told of the handshake. */
static struct ndpi_flow_struct *new_flow(const struct tp_identification *subject)
{
	struct ndpi_flow_struct *flow =
		ndpi_calloc(1, ndpi_detection_get_sizeof_ndpi_flow_struct());

	if (flow && subject->protocol == IPPROTO_TCP)
		flow->l4.tcp.seen_syn = flow->l4.tcp.seen_syn_ack = flow->l4.tcp.seen_ack = 1;
	return flow;
}

/* On another protocol's port, nDPI names that protocol as what carries HTTP. And it names TLS on
 * the ports of mail without any carrier. */
static unsigned carrier_of(const struct ndpi_flow_struct *flow, ndpi_protocol found)
{
	switch (found.master_protocol ?: found.app_protocol) {
	case NDPI_PROTOCOL_HTTP_CONNECT:
	case NDPI_PROTOCOL_HTTP_PROXY:
		return found.master_protocol;
	case NDPI_PROTOCOL_MAIL_IMAPS:
	case NDPI_PROTOCOL_MAIL_POPS:
	case NDPI_PROTOCOL_MAIL_SMTPS:
		return flow->http_detected ? NDPI_PROTOCOL_HTTP : NDPI_PROTOCOL_TLS;
	default:
		return flow->http_detected ? NDPI_PROTOCOL_HTTP : found.master_protocol;
	}
}

/* What runs on a protocol that is not a carrier, as a name does on DNS, is only that protocol. */
static tp_application_id application_of(const struct ndpi_flow_struct *flow, ndpi_protocol found)
{
	unsigned carrier = carrier_of(flow, found);
	unsigned number =
		found.app_protocol != NDPI_PROTOCOL_UNKNOWN && (carrier == NDPI_PROTOCOL_UNKNOWN ||
								tp_application_carries(carrier))
			? found.app_protocol
			: carrier;

	return number != NDPI_PROTOCOL_UNKNOWN ? tp_application_over(number, carrier)
					       : TP_APPLICATION_PENDING;
}

static tp_application_id dissect(const struct turn *turn, struct ndpi_flow_struct *flow,
				 const uint32_t *sent, struct tp_bytes bytes)
{
	struct tp_identifier *identifier = turn->identifier;
	struct tp_likeness likeness = {&turn->subject->ends, turn->subject->protocol,
				       turn->direction, sent};
	size_t size = tp_likeness_write(&likeness, bytes, identifier->packet);

	flow->packet_direction = turn->direction == TP_TO_CLIENT;

	ndpi_protocol found = ndpi_detection_process_packet(
		identifier->module, flow, identifier->packet, (uint16_t)size, turn->now_ms);
	bool is_by_port = flow->confidence == NDPI_CONFIDENCE_MATCH_BY_PORT &&
			  (likeness.protocol == IPPROTO_TCP || likeness.protocol == IPPROTO_UDP);

	return is_by_port ? TP_APPLICATION_PENDING : application_of(flow, found);
}

/* Returns whether the opening as a whole is recognised, and then goes on from there. */
static bool try_opening(const struct turn *turn)
{
	static const uint32_t nothing[TP_DIRECTIONS];
	struct tp_identification *subject = turn->subject;
	struct ndpi_flow_struct *flow = new_flow(subject);
	tp_application_id application =
		flow ? dissect(turn, flow, nothing, tp_buffer_bytes(&subject->opening))
		     : TP_APPLICATION_PENDING;

	if (application == TP_APPLICATION_PENDING) {
		ndpi_free_flow(flow);
		return false;
	}
	ndpi_free_flow(subject->flow);
	subject->flow = flow;
	subject->application = application;
	return true;
}

static bool is_opening(const struct turn *turn)
{
	return turn->subject->sent[!turn->direction] == 0;
}

static bool has_whole_head(struct tp_bytes request)
{
	return memmem(request.data, request.size, "\n\r\n", 3) ||
	       memmem(request.data, request.size, "\n\n", 2);
}

/* HTTP and QUIC are recognised before the server's name, which may tell what runs on them. */
static bool awaits_name(const struct turn *turn)
{
	const struct tp_identification *subject = turn->subject;
	const struct ndpi_flow_struct *flow = subject->flow;
	unsigned protocol = flow->detected_protocol_stack[1] ?: flow->detected_protocol_stack[0];

	if (turn->direction != TP_TO_SERVER || !is_opening(turn) || flow->host_server_name[0])
		return false;
	if (protocol == NDPI_PROTOCOL_QUIC)
		return flow->extra_packets_func != NULL && !flow->protos.tls_quic.hello_processed;
	return flow->http_detected && subject->opening.size > 0 &&
	       !has_whole_head(tp_buffer_bytes(&subject->opening));
}

/* `is_joined` says that the opening has these bytes, after others. */
static void judge(const struct turn *turn, struct tp_bytes bytes, bool is_joined)
{
	struct tp_identification *subject = turn->subject;

	if (!(is_joined && try_opening(turn)))
		subject->application =
			dissect(turn, subject->flow, subject->sent, bytes) ?: subject->application;
	subject->sent[turn->direction] += (uint32_t)bytes.size;
	if (subject->application != TP_APPLICATION_PENDING) {
		subject->is_certain = !awaits_name(turn);
	} else if (subject->flow->fail_with_unknown &&
		   !(subject->protocol == IPPROTO_TCP && is_opening(turn))) {
		subject->application = TP_APPLICATION_UNKNOWN;
		subject->is_certain = true;
	}
}

bool tp_identify(struct tp_identifier *identifier, struct tp_budget *budget,
		 struct tp_identification *identification, enum tp_direction direction,
		 struct tp_bytes bytes, uint64_t now_ms)
{
	struct turn turn = {identifier, identification, direction, now_ms};
	size_t room = TP_IDENTIFY_BYTES - identification->sent[TP_TO_SERVER] -
		      identification->sent[TP_TO_CLIENT];
	bool is_kept = identification->protocol == IPPROTO_TCP && is_opening(&turn);

	if (identification->is_certain || room == 0)
		return true;
	if (bytes.size > room)
		bytes.size = room;
	if (!is_kept)
		tp_buffer_clear(&identification->opening, budget);
	else if (!tp_buffer_append(&identification->opening, budget, bytes))
		return false;
	tp_ndpi_heap_lend(budget);
	tp_ndpi_caches_choose(&identifier->caches, identifier->module, identification->realm);
	if (!identification->flow)
		identification->flow = new_flow(identification);
	if (identification->flow)
		judge(&turn, bytes, identification->opening.size > bytes.size);
	return tp_ndpi_heap_return() && identification->flow;
}

void tp_identification_clear(struct tp_identification *identification, struct tp_budget *budget)
{
	tp_buffer_clear(&identification->opening, budget);
	tp_ndpi_heap_lend(budget);
	ndpi_free_flow(identification->flow);
	tp_ndpi_heap_return();
	identification->flow = NULL;
}
