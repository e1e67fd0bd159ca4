#include "inspect/protocol/recognise.h"

#include "base/heap.h"
#include "inspect/protocol/cursor.h"
#include "inspect/protocol/dns.h"
#include "inspect/protocol/http/start_line.h"
#include "inspect/protocol/quic/packet.h"
#include "inspect/protocol/text.h"

enum {
	FTP_PORT = 21,
	SMTP_PORT = 25,
	POP3_PORT = 110,
	NETBIOS_NAME_PORT = 137,
	SUBMISSION_PORT = 587,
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

/* By a server of FTP or SMTP. */
static bool is_greeted(const struct tp_opening *opening)
{
	return opening->direction == TP_TO_SERVER &&
	       tp_text_starts_with(opening->other_end, TP_BYTES("220"));
}

static bool is_of_method(uint8_t byte)
{
	if (tp_text_lower(byte) >= 'a' && tp_text_lower(byte) <= 'z')
		return true;
	return byte > ' ' && byte <= '~' && !strchr("\"(),/:;<=>?@[\\]{}", byte);
}

static bool is_of_request_line(uint8_t byte)
{
	return byte != '\n' && byte != '\0';
}

/* What follows a method that nobody has heard of. Servers take those too. */
static enum likeness like_target(struct tp_bytes bytes)
{
	static const struct tp_bytes targets[] = {TP_WORD("/"), TP_WORD("http://"),
						  TP_WORD("https://")};
	struct tp_bytes target = tp_text_trim_start(bytes, tp_text_is_blank);
	struct tp_bytes line = tp_bytes_first(target, tp_text_span(target, is_of_request_line));
	const struct tp_bytes version = TP_BYTES(" HTTP/1");

	if (like_any(target, targets, TP_COUNT(targets)) == LIKE ||
	    memmem(line.data, line.size, version.data, version.size))
		return LIKE;
	return line.size < target.size ? UNLIKE : TOO_SHORT;
}

/* A web server never greets. Where none has, "USER /" is a request, or else one such line would
 * hide all that follow it on the connection. */
static enum likeness like_http(const struct tp_opening *opening)
{
	if (opening->direction == TP_TO_CLIENT)
		return like(opening->bytes, TP_BYTES("HTTP/"));

	struct tp_bytes bytes = tp_text_trim_start(opening->bytes, tp_text_is_blank);
	struct tp_bytes method = tp_bytes_first(bytes, tp_text_span(bytes, is_of_method));
	struct tp_bytes rest = tp_bytes_after(bytes, method.size);

	if (rest.size == 0)
		return TOO_SHORT;
	if (!tp_text_is_blank(rest.data[0]))
		return UNLIKE;
	if (tp_http_method_of(method) != TP_HTTP_UNKNOWN_METHOD)
		return LIKE;
	return is_greeted(opening) ? UNLIKE : like_target(rest);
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
	static const struct tp_bytes versions[] = {TP_WORD("SSH-2."), TP_WORD("SSH-1.")};

	if (opening->direction == TP_TO_CLIENT)
		return like(opening->bytes, TP_BYTES("SSH-"));
	return like_any(opening->bytes, versions, TP_COUNT(versions));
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

/* A padded query can have a length and an id that read as the start of another protocol. */
static enum likeness like_dns_on_its_port(const struct tp_opening *opening)
{
	return opening->server_port == TP_DNS_PORT ? like_dns(opening) : UNLIKE;
}

enum tp_protocol tp_recognise_stream(const struct tp_opening *opening)
{
	/* One that needs more bytes keeps those after it waiting, lest a cut change the answer. */
	static const struct {
		enum tp_protocol protocol;
		enum likeness (*likeness)(const struct tp_opening *opening);
	} probes[] = {
		{TP_PROTOCOL_DNS, like_dns_on_its_port},
		{TP_PROTOCOL_TLS, like_tls},
		{TP_PROTOCOL_SSH, like_ssh},
		{TP_PROTOCOL_HTTP, like_http},
		{TP_PROTOCOL_FTP, like_ftp},
		{TP_PROTOCOL_SMTP, like_smtp},
		{TP_PROTOCOL_SMB, like_smb},
		{TP_PROTOCOL_DNS, like_dns},
	};

	if (opening->bytes.size == 0)
		return TP_PROTOCOL_UNDECIDED;
	/* These servers go on after a first command that they do not know. */
	if (is_greeted(opening) && opening->server_port == FTP_PORT)
		return TP_PROTOCOL_FTP;
	if (is_greeted(opening) &&
	    (opening->server_port == SMTP_PORT || opening->server_port == SUBMISSION_PORT))
		return TP_PROTOCOL_SMTP;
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

	if (opening->server_port == TP_DNS_PORT && tp_dns_is_message(bytes))
		return TP_PROTOCOL_DNS;
	if (tp_quic_is_opening(bytes, opening->server_port))
		return TP_PROTOCOL_QUIC;
	return is_dns_elsewhere(opening, bytes) ? TP_PROTOCOL_DNS : TP_PROTOCOL_OTHER;
}
