#include "inspect/gateway/sip.h"

enum {
	USUAL_PORT = 5060,
	LEAST_FAILURE = 300,
};

static bool is_about(const struct tp_sip_message *message, struct tp_bytes method)
{
	return tp_text_is(message->method, method);
}

bool tp_sip_starts_media(const struct tp_sip_message *message)
{
	return message->status < LEAST_FAILURE &&
	       (is_about(message, TP_BYTES("INVITE")) || is_about(message, TP_BYTES("ACK")) ||
		is_about(message, TP_BYTES("PRACK")) || is_about(message, TP_BYTES("UPDATE")));
}

bool tp_sip_ends_call(const struct tp_sip_message *message)
{
	if (message->status == 0)
		return is_about(message, TP_BYTES("BYE")) || is_about(message, TP_BYTES("CANCEL"));
	return message->status >= LEAST_FAILURE && is_about(message, TP_BYTES("INVITE"));
}

/* What NAT does to one end of the packet. */
struct move {
	struct tp_address from, to;
	uint16_t from_port, to_port;
};

struct translation {
	struct tp_rewriter *rewriter;
	struct move sender, receiver;
};

static bool is_in_word(uint8_t byte)
{
	uint8_t lower = tp_text_lower(byte);

	return tp_text_is_digit(byte) || (lower >= 'a' && lower <= 'z') || byte == '.' ||
	       byte == '-' || byte == '_';
}

static bool is_in_bare_address(uint8_t byte)
{
	return is_in_word(byte) || byte == ':';
}

static bool is_outside_word(uint8_t byte)
{
	return !is_in_word(byte) && byte != '[' && byte != '=';
}

/* `rest` follows the host. A port that is left out is the usual one. */
static void translate_port(struct tp_rewriter *rewriter, const struct move *move,
			   struct tp_bytes *rest)
{
	bool is_written = tp_text_starts_with(*rest, TP_BYTES(":"));
	struct tp_bytes digits = tp_leading_digits(tp_bytes_after(*rest, 1));
	struct tp_bytes text = tp_bytes_first(*rest, is_written ? 1 + digits.size : 0);
	uint32_t port = USUAL_PORT;

	if (is_written && !tp_read_decimal(digits, UINT16_MAX, &port))
		return;
	if (port == move->from_port && port != move->to_port)
		tp_rewrite_number(rewriter, text, ":", move->to_port);
	*rest = tp_bytes_after(*rest, text.size);
}

/* Returns the move of the end that the word names, if it names one. */
static const struct move *translate_host(const struct translation *translation,
					 struct tp_bytes word)
{
	struct tp_address address;

	if (!tp_read_host(word, &address))
		return NULL;

	const struct move *move = tp_address_equal(address, translation->sender.from)
					  ? &translation->sender
					  : &translation->receiver;

	if (!tp_address_equal(address, move->from))
		return NULL;
	if (!tp_address_equal(address, move->to))
		tp_rewrite_address(translation->rewriter, word, move->to);
	return move;
}

/* A response says from which port its request was seen to come (RFC 3581). */
static void translate_rport(const struct translation *translation, struct tp_bytes word)
{
	uint32_t port;

	if (tp_read_decimal(word, UINT16_MAX, &port) && port == translation->receiver.from_port)
		tp_rewrite_number(translation->rewriter, word, "", translation->receiver.to_port);
}

/* Goes through the words of a value. IPv6 addresses are in brackets, but for a parameter's. */
static void translate_value(const struct translation *translation, struct tp_bytes rest,
			    bool has_ports)
{
	struct tp_bytes previous = TP_ABSENT;

	while ((rest = tp_text_trim_start(rest, is_outside_word)).size > 0) {
		uint8_t opening = is_in_word(rest.data[0]) ? 0 : rest.data[0];

		rest = tp_bytes_after(rest, opening != 0);

		struct tp_bytes word = tp_bytes_first(
			rest, tp_text_span(rest, opening ? is_in_bare_address : is_in_word));

		rest = tp_bytes_after(rest, word.size);
		rest = tp_bytes_after(rest,
				      opening == '[' && tp_text_starts_with(rest, TP_BYTES("]")));

		bool is_user = tp_text_starts_with(rest, TP_BYTES("@"));
		const struct move *move = is_user ? NULL : translate_host(translation, word);

		if (move && has_ports && opening != '=')
			translate_port(translation->rewriter, move, &rest);
		if (opening == '=' && tp_text_is(previous, TP_BYTES("rport")))
			translate_rport(translation, word);
		previous = word;
	}
}

void tp_sip_translate(struct tp_rewriter *rewriter, const struct tp_sip_message *message,
		      const struct tp_endpoints *before, const struct tp_endpoints *after,
		      struct tp_bytes sdp)
{
	struct translation translation = {
		rewriter,
		{before->source, after->source, before->source_port, after->source_port},
		{before->destination, after->destination, before->destination_port,
		 after->destination_port},
	};
	struct tp_bytes headers = message->headers, value;
	enum tp_sip_header kind = TP_SIP_OTHER;

	translate_value(&translation, message->uri, true);
	while (tp_sip_next_header(&headers, &kind, &value)) {
		if (kind == TP_SIP_VIA || kind == TP_SIP_TARGET || kind == TP_SIP_PARTY)
			translate_value(&translation, value, kind != TP_SIP_PARTY);
		else if (kind == TP_SIP_CONTENT_LENGTH && value.size > 0 &&
			 sdp.size != message->sdp.size)
			tp_rewrite_number(rewriter, value, "", sdp.size);
	}
	if (message->sdp.size > 0)
		tp_rewrite_part(rewriter, message->sdp, sdp);
}
