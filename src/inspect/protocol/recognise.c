#include "inspect/protocol/recognise.h"

#include "base/heap.h"
#include "inspect/protocol/cursor.h"
#include "inspect/protocol/dns.h"
#include "inspect/protocol/http/start_line.h"
#include "inspect/protocol/quic/packet.h"
#include "inspect/protocol/text.h"

enum {
	POP3_PORT = 110,
	NETBIOS_NAME_PORT = 137,
	LONGEST_METHOD = 32,
	LONGEST_PLAIN_DNS_QUERY = 512,
};

enum likeness {
	UNLIKE,
	TOO_SHORT,
	LIKE,
};

static enum likeness like_if(bool condition)
{
	return condition ? LIKE : UNLIKE;
}

static enum likeness like_any(struct tp_bytes bytes, const struct tp_bytes *starts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (tp_text_starts_with(bytes, tp_bytes_first(starts[i], bytes.size)))
			return bytes.size < starts[i].size ? TOO_SHORT : LIKE;
	return UNLIKE;
}

static enum likeness like(struct tp_bytes bytes, struct tp_bytes start)
{
	return like_any(bytes, &start, 1);
}

static bool is_of_method(uint8_t byte)
{
	return (tp_text_lower(byte) >= 'a' && tp_text_lower(byte) <= 'z') || byte == '-' ||
	       byte == '_';
}

/* Servers take methods that nobody has heard of, so the target may speak for one. */
static enum likeness like_http(const struct tp_opening *opening)
{
	static const struct tp_bytes targets[] = {TP_WORD("/"), TP_WORD("http://"),
						  TP_WORD("https://")};
	struct tp_bytes bytes = tp_text_trim_start(
		tp_bytes_first(opening->bytes, 2 * LONGEST_METHOD), tp_text_is_blank);

	if (opening->direction == TP_TO_CLIENT)
		return like(opening->bytes, TP_BYTES("HTTP/"));

	struct tp_bytes method = tp_bytes_first(bytes, tp_text_span(bytes, is_of_method));
	struct tp_bytes rest = tp_bytes_after(bytes, method.size);
	enum likeness likeness = TOO_SHORT;

	if (rest.size > 0 && !tp_text_is_blank(rest.data[0]))
		return UNLIKE;
	if (rest.size > 0 && tp_http_method_of(method) != TP_HTTP_UNKNOWN_METHOD)
		return LIKE;
	if (rest.size > 0)
		likeness = like_any(tp_bytes_after(rest, 1), targets, TP_COUNT(targets));
	return likeness == TOO_SHORT && opening->bytes.size >= 2 * LONGEST_METHOD ? UNLIKE
										  : likeness;
}

static enum likeness like_tls(const struct tp_opening *opening)
{
	const uint8_t *bytes = opening->bytes.data;
	bool is_record = bytes[0] >= 20 && bytes[0] <= 23;
	bool is_ssl2 = (bytes[0] & 0x80) && opening->direction == TP_TO_SERVER;

	if (!is_record && !is_ssl2)
		return UNLIKE;
	if (opening->bytes.size < 5)
		return TOO_SHORT;
	if (is_ssl2)
		return like_if(bytes[2] == 1 &&
			       (bytes[3] == 3 ? bytes[4] <= 4 : tp_big_endian(bytes + 3, 2) == 2));
	if (bytes[1] == 3 && bytes[2] <= 4)
		return LIKE;
	/* Some servers do not mind what version the record of a client's hello names. */
	if (bytes[0] != 22 || opening->direction != TP_TO_SERVER)
		return UNLIKE;
	return like(tp_bytes_after(opening->bytes, 5), TP_BYTES("\1\0"));
}

static enum likeness like_ssh(const struct tp_opening *opening)
{
	return like(opening->bytes, TP_BYTES("SSH-"));
}

/* Both FTP and SMTP greet with 220, so it is mostly the client that tells them apart. */
static enum likeness like_ftp(const struct tp_opening *opening)
{
	static const struct tp_bytes commands[] = {
		TP_WORD("USER "), TP_WORD("PASS "), TP_WORD("PORT "),    TP_WORD("FEAT"),
		TP_WORD("SYST"),  TP_WORD("OPTS "), TP_WORD("AUTH TLS"), TP_WORD("AUTH SSL"),
	};

	if (opening->direction == TP_TO_CLIENT)
		return like(opening->bytes, TP_BYTES("220 ("));
	if (opening->server_port == POP3_PORT)
		return UNLIKE;
	return like_any(opening->bytes, commands, TP_COUNT(commands));
}

static enum likeness like_smtp(const struct tp_opening *opening)
{
	static const struct tp_bytes commands[] = {TP_WORD("EHLO"), TP_WORD("HELO"),
						   TP_WORD("QUIT")};

	if (opening->direction == TP_TO_CLIENT)
		return UNLIKE;
	return like_any(opening->bytes, commands, TP_COUNT(commands));
}

/* A NetBIOS session request, or a message with the mark of SMB 1, 2 or 3. */
static enum likeness like_smb(const struct tp_opening *opening)
{
	static const struct tp_bytes marks[] = {TP_WORD("\xffSMB"), TP_WORD("\xfeSMB"),
						TP_WORD("\xfdSMB")};

	if (opening->bytes.data[0] != 0)
		return like(opening->bytes, TP_BYTES("\x81\0\0\x44\x20"));
	return like_any(tp_bytes_after(opening->bytes, 4), marks, TP_COUNT(marks));
}

static bool is_dns_elsewhere(const struct tp_opening *opening, struct tp_bytes message)
{
	return opening->direction == TP_TO_SERVER && opening->server_port != NETBIOS_NAME_PORT &&
	       tp_dns_is_plain_query(message);
}

static enum likeness like_dns(const struct tp_opening *opening)
{
	struct tp_cursor cursor = {.rest = opening->bytes};
	size_t size = tp_cursor_number(&cursor, 2);

	if (cursor.has_failed)
		return TOO_SHORT;
	if (size < TP_DNS_HEADER_BYTES ||
	    (opening->server_port != TP_DNS_PORT && size > LONGEST_PLAIN_DNS_QUERY))
		return UNLIKE;
	if (cursor.rest.size < TP_DNS_HEADER_BYTES)
		return TOO_SHORT;
	if (!tp_dns_header_fits(cursor.rest.data, size))
		return UNLIKE;
	if (opening->server_port == TP_DNS_PORT)
		return LIKE;
	if (cursor.rest.size < size)
		return TOO_SHORT;
	return like_if(is_dns_elsewhere(opening, tp_bytes_first(cursor.rest, size)));
}

enum tp_protocol tp_recognise_stream(const struct tp_opening *opening)
{
	/* One that needs more bytes keeps those after it waiting, lest a cut change the answer. */
	static const struct {
		enum tp_protocol protocol;
		enum likeness (*likeness)(const struct tp_opening *opening);
	} probes[] = {
		{TP_PROTOCOL_TLS, like_tls},   {TP_PROTOCOL_SSH, like_ssh},
		{TP_PROTOCOL_FTP, like_ftp},   {TP_PROTOCOL_SMTP, like_smtp},
		{TP_PROTOCOL_HTTP, like_http}, {TP_PROTOCOL_SMB, like_smb},
		{TP_PROTOCOL_DNS, like_dns},
	};

	if (opening->bytes.size == 0)
		return TP_PROTOCOL_UNDECIDED;
	for (size_t i = 0; i < TP_COUNT(probes); i++) {
		enum likeness likeness = probes[i].likeness(opening);

		if (likeness != UNLIKE)
			return likeness == LIKE ? probes[i].protocol : TP_PROTOCOL_UNDECIDED;
	}
	return TP_PROTOCOL_OTHER;
}

enum tp_protocol tp_recognise_datagram(const struct tp_opening *opening)
{
	struct tp_bytes bytes = opening->bytes;

	if (tp_quic_is_opening(bytes, opening->server_port))
		return TP_PROTOCOL_QUIC;
	if (opening->server_port == TP_DNS_PORT ? tp_dns_is_message(bytes)
						: is_dns_elsewhere(opening, bytes))
		return TP_PROTOCOL_DNS;
	return TP_PROTOCOL_OTHER;
}
