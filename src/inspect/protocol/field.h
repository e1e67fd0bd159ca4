/* The protocols that inspection recognises, and the parts of their messages that it can read. */
#pragma once

#include <stdint.h>

enum tp_protocol {
	TP_PROTOCOL_UNDECIDED, /* Too little has been said. */
	TP_PROTOCOL_OTHER,
	TP_PROTOCOL_HTTP,
	TP_PROTOCOL_DNS,
	TP_PROTOCOL_TLS,
	TP_PROTOCOL_SSH,
	TP_PROTOCOL_QUIC,
	/* These are recognised, but have no messages. */
	TP_PROTOCOL_FTP,
	TP_PROTOCOL_SMTP,
	TP_PROTOCOL_SMB,
	TP_PROTOCOLS,
};

/* Each holds what the Suricata buffer beside it does. */
enum tp_field_name {
	TP_FIELD_HTTP_METHOD, /* http.method */
	TP_FIELD_HTTP_URI, /* http.uri */
	TP_FIELD_HTTP_RAW_URI, /* http.uri.raw */
	TP_FIELD_HTTP_REQUEST_LINE, /* http.request_line */
	TP_FIELD_HTTP_HOST, /* http.host */
	TP_FIELD_HTTP_RAW_HOST, /* http.host.raw */
	TP_FIELD_HTTP_USER_AGENT, /* http.user_agent */
	TP_FIELD_HTTP_ACCEPT, /* http.accept */
	TP_FIELD_HTTP_ACCEPT_ENCODING, /* http.accept_enc */
	TP_FIELD_HTTP_ACCEPT_LANGUAGE, /* http.accept_lang */
	TP_FIELD_HTTP_REFERER, /* http.referer */
	TP_FIELD_HTTP_STATUS_CODE, /* http.stat_code */
	TP_FIELD_HTTP_STATUS_MESSAGE, /* http.stat_msg */
	TP_FIELD_HTTP_RESPONSE_LINE, /* http.response_line */
	TP_FIELD_HTTP_SERVER, /* http.server */
	TP_FIELD_HTTP_LOCATION, /* http.location */
	TP_FIELD_HTTP_VERSION, /* http.protocol */
	TP_FIELD_HTTP_START, /* http.start */
	TP_FIELD_HTTP_HEADERS, /* http.header */
	TP_FIELD_HTTP_RAW_HEADERS, /* http.header.raw */
	TP_FIELD_HTTP_HEADER_NAMES, /* http.header_names */
	TP_FIELD_HTTP_EACH_HEADER, /* http.request_header and http.response_header */
	TP_FIELD_HTTP_COOKIE, /* http.cookie */
	TP_FIELD_HTTP_CONNECTION, /* http.connection */
	TP_FIELD_HTTP_CONTENT_TYPE, /* http.content_type */
	TP_FIELD_HTTP_CONTENT_LENGTH, /* http.content_len */
	TP_FIELD_FILE_NAME, /* file.name, one for each file */

	TP_FIELD_DNS_QUERY, /* dns.query, one for each question */
	TP_FIELD_DNS_OPCODE, /* dns.opcode, a number */

	TP_FIELD_TLS_SERVER_NAME, /* tls.sni */
	TP_FIELD_TLS_VERSION, /* tls.version, a number as on the wire */
	TP_FIELD_TLS_RANDOM, /* tls.random */
	TP_FIELD_TLS_SUBJECT, /* tls.cert_subject */
	TP_FIELD_TLS_ISSUER, /* tls.cert_issuer */
	TP_FIELD_TLS_SERIAL, /* tls.cert_serial */
	TP_FIELD_TLS_FINGERPRINT, /* tls.cert_fingerprint */
	TP_FIELD_TLS_CERTIFICATE, /* tls.certs, one for each */
	TP_FIELD_TLS_CHAIN_LENGTH, /* tls.cert_chain_len, a number */
	TP_FIELD_TLS_NOT_BEFORE, /* tls_cert_notbefore, a number of seconds since 1970 */
	TP_FIELD_TLS_NOT_AFTER, /* tls_cert_notafter, likewise */
	TP_FIELD_JA3_STRING, /* ja3.string to the server, ja3s.string to the client; TLS and QUIC */
	TP_FIELD_JA3_HASH, /* ja3.hash and ja3s.hash, likewise */

	TP_FIELD_SSH_VERSION, /* ssh.proto */
	TP_FIELD_SSH_SOFTWARE, /* ssh.software */
	TP_FIELD_HASSH_STRING, /* ssh.hassh.string and ssh.hassh.server.string */
	TP_FIELD_HASSH_HASH, /* ssh.hassh and ssh.hassh.server */

	TP_FIELD_QUIC_SERVER_NAME, /* quic.sni */
	TP_FIELD_QUIC_VERSION, /* quic.version */

	/* The rest can be of any length, so they come in pieces and no message keeps them. */
	TP_FIELD_REQUEST_BODY, /* http.request_body */
	TP_FIELD_FILE, /* file.data, one for each file. To the client, also http.response_body. */
	TP_FIELD_PAYLOAD, /* What the transport carries. It is part of no message. */
	TP_FIELDS,
};

typedef uint64_t tp_field_set;

_Static_assert(TP_FIELDS <= 64, "a set of fields is one word");

#define TP_FIELD_BIT(field) ((tp_field_set)1 << (field))
#define TP_PIECEWISE_FIELDS (TP_FIELD_BIT(TP_FIELD_REQUEST_BODY) | TP_FIELD_BIT(TP_FIELD_FILE))

/* As EVE's app_proto has it. */
const char *tp_protocol_name(enum tp_protocol protocol);
