#include "sync/record.h"

#include "base/hints.h"
#include "config/gateway.h"
#include "flow/tcp.h"
#include "sync/codec.h"

/* In wire order. */
static void code_tuple(struct tp_codec *codec, struct tp_tuple *tuple, uint8_t protocol,
		       bool is_ipv6)
{
	if (codec->is_reading)
		tp_key_set(&tuple->key, 0, 0, 0, protocol, is_ipv6 ? TP_KEY_IPV6 : 0);
	if (is_ipv6)
		TP_CODE(codec, tuple->ipv6);
	else
		TP_CODE(codec, tuple->key.words[0]);
	TP_CODE(codec, tuple->key.ends.source_port);
	TP_CODE(codec, tuple->key.ends.destination_port);
}

static void code_tcp(struct tp_codec *codec, struct tp_replica *replica)
{
	struct tp_tcp_record *tcp = &replica->tcp;

	TP_CODE(codec, tcp->state);
	TP_CODE(codec, tcp->progress);
	TP_CODE(codec, tcp->offered_scales);
	TP_CODE(codec, tcp->initial);
	TP_CODE(codec, tcp->challenge);
	tp_code_require(codec, tcp->state <= TP_TCP_CLOSED);
	for (unsigned i = 0; i < TP_DIRECTIONS; i++) {
		struct tp_replica_side *side = &replica->sides[i];

		TP_CODE(codec, side->bounds.end);
		TP_CODE(codec, side->bounds.edge);
		TP_CODE(codec, side->window);
		TP_CODE(codec, side->window_log);
		TP_CODE(codec, side->scale);
		tp_code_require(codec, side->window_log <= TP_MAX_WINDOW_SCALE &&
					       side->scale <= TP_MAX_WINDOW_SCALE);
	}
}

static void code_splice(struct tp_codec *codec, struct tp_splice *splice)
{
	uint8_t lacks_sack = !codec->is_reading && splice->lacks_sack;

	TP_CODE(codec, splice->offset);
	TP_CODE(codec, splice->client_offset);
	TP_CODE(codec, splice->window_shifts);
	TP_CODE(codec, lacks_sack);
	if (codec->is_reading)
		splice->lacks_sack = lacks_sack != 0;
	for (unsigned i = 0; i < TP_DIRECTIONS; i++)
		tp_code_require(codec, abs(splice->window_shifts[i]) <= TP_MAX_WINDOW_SCALE);
}

static void code_replica(struct tp_codec *codec, struct tp_replica *replica)
{
	uint8_t protocol = codec->is_reading ? 0 : replica->arriving.key.protocol;

	TP_CODE(codec, replica->parts);
	TP_CODE(codec, protocol);
	TP_CODE(codec, replica->flow_id);
	TP_CODE(codec, replica->interfaces);
	code_tuple(codec, &replica->arriving, protocol, replica->parts & TP_PART_IPV6);
	code_tuple(codec, &replica->leaving, protocol, replica->parts & TP_PART_IPV6);
	tp_code_count(codec, &replica->age_ms);
	tp_code_count(codec, &replica->idle_ms);
	for (unsigned i = 0; i < TP_DIRECTIONS; i++) {
		tp_code_count(codec, &replica->traffic[i].packets);
		tp_code_count(codec, &replica->traffic[i].bytes);
	}
	tp_code_require(codec, protocol == IPPROTO_TCP
				       ? replica->parts & TP_PART_TCP
				       : !(replica->parts & (TP_PART_TCP | TP_PART_SPLICE)));
	if (replica->parts & TP_PART_TCP)
		code_tcp(codec, replica);
	if (replica->parts & TP_PART_SPLICE)
		code_splice(codec, &replica->splice);
	if (replica->parts & TP_PART_INSPECTION) {
		TP_CODE(codec, replica->satisfied);
		TP_CODE(codec, replica->is_at_rest);
		tp_code_text(codec, replica->application, sizeof(replica->application));
	}
}

static void code_endpoints(struct tp_codec *codec, struct tp_endpoints *ends, bool is_ipv6)
{
	struct tp_tuple tuple = {0};

	if (!codec->is_reading)
		tp_tuple_from_endpoints(&tuple, ends, 0, 0);
	code_tuple(codec, &tuple, 0, is_ipv6);
	if (codec->is_reading)
		tp_tuple_to_endpoints(&tuple, ends);
}

static void code_expectation(struct tp_codec *codec, struct tp_portable_expectation *portable)
{
	struct tp_expectation *flow = &portable->flow;
	uint8_t is_ipv6 = !codec->is_reading && flow->original.source.family == TP_IPV6;

	if (codec->is_reading)
		*portable = (struct tp_portable_expectation){0};
	TP_CODE(codec, is_ipv6);
	TP_CODE(codec, flow->protocol);
	TP_CODE(codec, flow->direction);
	code_endpoints(codec, &flow->original, is_ipv6);
	code_endpoints(codec, &flow->translated, is_ipv6);
	tp_code_count(codec, &portable->left_ms);
	TP_CODE(codec, flow->parent.protocol);
	TP_CODE(codec, flow->parent.gateway);
	code_endpoints(codec, &flow->parent.original, is_ipv6);
	code_endpoints(codec, &flow->parent.translated, is_ipv6);
	TP_CODE(codec, portable->zones);
	TP_CODE(codec, portable->ingress);
	tp_code_text(codec, portable->application, sizeof(portable->application));
	tp_code_require(codec,
			flow->direction < TP_DIRECTIONS && flow->parent.gateway < TP_GATEWAYS);
}

static void code_header(struct tp_codec *codec, struct tp_frame_header *header)
{
	TP_CODE(codec, header->destination);
	TP_CODE(codec, header->source);
	TP_CODE(codec, header->tag);
	TP_CODE(codec, header->size);
	tp_code_require(codec, header->size == RTE_ETHER_HDR_LEN ||
				       header->size == RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN);
}

static void code_dscp(struct tp_codec *codec, uint8_t *dscp)
{
	TP_CODE(codec, *dscp);
	tp_code_require(codec, codec->has_failed || *dscp < TP_DSCPS);
}

/* It ends the record, and an earlier release leaves it out. */
static void code_parent_occasion(struct tp_codec *codec, struct tp_parent *parent)
{
	if (codec->is_reading && codec->at == codec->end)
		return;
	TP_CODE(codec, parent->opened_s);
	code_dscp(codec, &parent->dscp);
}

static bool has_expectation(const struct tp_record *record)
{
	return tp_record_has_replica(record) ? record->replica.parts & TP_PART_EXPECTATION
					     : record->kind == TP_RECORD_EXPECTED;
}

static void code_record(struct tp_codec *codec, struct tp_record *record)
{
	TP_CODE(codec, record->kind);
	TP_CODE(codec, record->slot);
	if (codec->has_failed)
		return;
	if (tp_record_has_replica(record))
		code_replica(codec, &record->replica);
	if (has_expectation(record))
		code_expectation(codec, &record->expectation);
	if (tp_record_has_replica(record) && record->replica.parts & TP_PART_BRIDGED)
		code_header(codec, &record->replica.header);
	if (tp_record_has_replica(record) && record->replica.parts & TP_PART_DSCP)
		code_dscp(codec, &record->replica.dscp);
	if (has_expectation(record))
		code_parent_occasion(codec, &record->expectation.flow.parent);
}

/* Inlined whole, each of these two keeps only its own half of the codec. */
TP_INLINE_CALLEES size_t tp_record_write(const struct tp_record *record,
					 uint8_t room[TP_LARGEST_RECORD])
{
	struct tp_codec codec =
		tp_codec_to_write(room + sizeof(uint16_t), TP_LARGEST_RECORD - sizeof(uint16_t));

	code_record(&codec, (struct tp_record *)record);
	tp_put16(room, (uint16_t)(codec.at - room - sizeof(uint16_t)));
	return (size_t)(codec.at - room);
}

size_t tp_record_write_end(uint32_t slot, uint8_t room[TP_LARGEST_RECORD])
{
	struct tp_record record;

	record.kind = TP_RECORD_ENDED;
	record.slot = slot;
	return tp_record_write(&record, room);
}

TP_INLINE_CALLEES bool tp_record_read(struct tp_bytes *bytes, struct tp_record *record)
{
	if (bytes->size < sizeof(uint16_t) ||
	    bytes->size - sizeof(uint16_t) < tp_get16(bytes->data))
		return false;

	size_t size = tp_get16(bytes->data);
	struct tp_codec codec = tp_codec_to_read(bytes->data + sizeof(uint16_t), size);

	code_record(&codec, record);
	*bytes = tp_bytes_after(*bytes, sizeof(uint16_t) + size);
	return !codec.has_failed;
}
