#include "sync/sa_record.h"

void tp_code_tunnel_record(struct tp_codec *codec, struct tp_tunnel_record *record)
{
	TP_CODE(codec, record->tag);
	TP_CODE(codec, record->sa_count);
	TP_CODE(codec, record->is_masters);
}

static void code_flag(struct tp_codec *codec, bool *flag)
{
	uint8_t byte = *flag;

	TP_CODE(codec, byte);
	*flag = byte != 0;
}

static void code_range(struct tp_codec *codec, struct tp_traffic_range *range)
{
	TP_CODE(codec, range->first);
	TP_CODE(codec, range->last);
	TP_CODE(codec, range->first_port);
	TP_CODE(codec, range->last_port);
}

static void code_terms(struct tp_codec *codec, struct tp_sa_terms *terms)
{
	uint8_t family = terms->local.family;

	TP_CODE(codec, terms->spi);
	TP_CODE(codec, terms->direction);
	code_flag(codec, &terms->is_manual);
	tp_code_count(codec, &terms->sequence);
	tp_code_require(codec,
			terms->direction < TP_ESP_DIRECTIONS && terms->sequence <= INT64_MAX);
	TP_CODE(codec, terms->cipher);
	TP_CODE(codec, terms->integrity);
	TP_CODE(codec, terms->child);
	code_flag(codec, &terms->has_extended_sequence);
	TP_CODE(codec, terms->key);
	TP_CODE(codec, terms->integrity_key);
	TP_CODE(codec, family);
	TP_CODE(codec, terms->local.value);
	TP_CODE(codec, terms->peer.value);
	TP_CODE(codec, terms->local_port);
	TP_CODE(codec, terms->peer_port);
	TP_CODE(codec, terms->replay_window);
	tp_code_count(codec, &terms->lifetime_ms);
	terms->local.family = terms->peer.family = family;
	tp_code_require(codec, terms->cipher < TP_CIPHERS && terms->integrity < TP_INTEGRITIES &&
				       family < TP_FAMILIES &&
				       terms->replay_window <= TP_LARGEST_REPLAY_WINDOW);
	for (unsigned i = 0; i < terms->selector_count; i++) {
		struct tp_selector *selector = &terms->selectors[i];

		TP_CODE(codec, selector->family);
		TP_CODE(codec, selector->protocol);
		code_range(codec, &selector->local);
		code_range(codec, &selector->remote);
		tp_code_require(codec, selector->family < TP_FAMILIES);
	}
}

void tp_sa_record_write(struct tp_codec *codec, const struct tp_sa_terms *terms)
{
	struct tp_sa_terms *copy = tp_terms_copy(terms);
	uint8_t *start = codec->at, selector_count = (uint8_t)terms->selector_count;
	uint16_t size = 0;

	TP_CODE(codec, size);
	TP_CODE(codec, selector_count);
	code_terms(codec, copy);
	tp_terms_free(copy);
	size = (uint16_t)(codec->at - start - sizeof(size));
	if (!codec->has_failed)
		memcpy(start, &size, sizeof(size));
}

struct tp_sa_terms *tp_sa_record_read(struct tp_codec *codec)
{
	uint8_t selector_count = 0;
	uint16_t size = 0;

	TP_CODE(codec, size);
	tp_code_require(codec, size <= codec->end - codec->at);
	if (codec->has_failed)
		return NULL;

	struct tp_codec own = tp_codec_to_read(codec->at, size);

	TP_CODE(&own, selector_count);

	struct tp_sa_terms *terms = tp_terms_create(selector_count);

	code_terms(&own, terms);
	codec->at += size;
	tp_code_require(codec, !own.has_failed);
	if (!codec->has_failed)
		return terms;
	tp_terms_free(terms);
	return NULL;
}
