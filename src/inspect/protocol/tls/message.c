#include "inspect/protocol/tls/message.h"

#include "inspect/protocol/digest.h"
#include "inspect/protocol/limits.h"
#include "inspect/protocol/tls/name.h"

#define JA3_FIELDS TP_FIELD_RANGE(TP_FIELD_JA3_STRING, TP_FIELD_JA3_HASH)
#define CHAIN_FIELDS TP_FIELD_RANGE(TP_FIELD_TLS_SUBJECT, TP_FIELD_TLS_NOT_AFTER)

enum {
	LENGTH_BYTES = 3
};

static struct tp_bytes derive(struct tp_draft *draft, enum tp_field_name field)
{
	const struct tp_tls_message *message = (struct tp_tls_message *)draft;
	const struct tp_certificate *certificate = &message->certificate;

	switch (field) {
	case TP_FIELD_TLS_SERVER_NAME:
	case TP_FIELD_QUIC_SERVER_NAME:
		return message->hello.server_name;
	case TP_FIELD_TLS_RANDOM:
		return message->hello.random;
	case TP_FIELD_JA3_STRING:
		return tp_hello_ja3(&message->hello, draft);
	case TP_FIELD_JA3_HASH:
		return tp_md5_text(draft, tp_draft_value(draft, TP_FIELD_JA3_STRING));
	case TP_FIELD_TLS_SUBJECT:
		return tp_name_text(draft, certificate->subject);
	case TP_FIELD_TLS_ISSUER:
		return tp_name_text(draft, certificate->issuer);
	case TP_FIELD_TLS_SERIAL:
		return tp_draft_hex(draft, certificate->serial, TP_HEX_UPPER | TP_HEX_COLONS);
	case TP_FIELD_TLS_FINGERPRINT:
		return message->chain_length > 0 ? tp_sha1_text(draft, message->chain[0])
						 : TP_ABSENT;
	default:
		return TP_ABSENT;
	}
}

static struct tp_bytes certificate_of(struct tp_draft *draft, enum tp_field_name field,
				      unsigned index)
{
	const struct tp_tls_message *message = (struct tp_tls_message *)draft;

	(void)field;
	return index < message->chain_length ? message->chain[index] : TP_ABSENT;
}

static bool number_of(struct tp_draft *draft, enum tp_field_name field, int64_t *value)
{
	const struct tp_tls_message *message = (struct tp_tls_message *)draft;

	switch (field) {
	case TP_FIELD_TLS_VERSION:
		*value = message->hello.version;
		return true;
	case TP_FIELD_TLS_CHAIN_LENGTH:
		*value = message->chain_length;
		return message->chain != NULL;
	case TP_FIELD_TLS_NOT_BEFORE:
		return tp_certificate_time(message->certificate.not_before, value);
	case TP_FIELD_TLS_NOT_AFTER:
		return tp_certificate_time(message->certificate.not_after, value);
	default:
		return false;
	}
}

struct tp_tls_message *tp_tls_message_create(struct tp_reading *reading)
{
	static const struct tp_draft_kind tls = {
		.protocol = TP_PROTOCOL_TLS,
		.fields = TP_FIELD_RANGE(TP_FIELD_TLS_SERVER_NAME, TP_FIELD_JA3_HASH),
		.size = sizeof(struct tp_tls_message),
		.usual_room = 1024,
		.derive = derive,
		.item = certificate_of,
		.number = number_of,
	};
	static const struct tp_draft_kind quic = {
		.protocol = TP_PROTOCOL_QUIC,
		.fields = JA3_FIELDS |
			  TP_FIELD_RANGE(TP_FIELD_QUIC_SERVER_NAME, TP_FIELD_QUIC_VERSION),
		.size = sizeof(struct tp_tls_message),
		.usual_room = 1024,
		.derive = derive,
	};

	return tp_draft_create(reading->status.protocol == TP_PROTOCOL_QUIC ? &quic : &tls,
			       reading);
}

void tp_tls_message_set_hello(struct tp_tls_message *message, struct tp_bytes body)
{
	struct tp_draft *draft = &message->draft;

	message->has_hello = true;
	message->hello = tp_hello_parse(tp_draft_copy(draft, body), draft->message.direction);
	tp_draft_settle(draft, draft->kind->fields & ~CHAIN_FIELDS);
}

void tp_tls_message_set_chain(struct tp_tls_message *message, struct tp_bytes body)
{
	struct tp_cursor list = {.rest = tp_bytes_after(body, LENGTH_BYTES)};

	message->chain = tp_draft_allocate(&message->draft,
					   TP_MAX_TLS_CERTIFICATES * sizeof(*message->chain));
	if (!message->chain)
		return;
	for (;;) {
		struct tp_bytes certificate = tp_cursor_counted(&list, LENGTH_BYTES);

		if (list.has_failed)
			break;
		if (message->chain_length == TP_MAX_TLS_CERTIFICATES) {
			tp_reading_overflow(message->draft.reading);
			break;
		}
		message->chain[message->chain_length++] = certificate;
	}
	if (message->chain_length > 0)
		message->certificate = tp_certificate_parse(message->chain[0]);
}
