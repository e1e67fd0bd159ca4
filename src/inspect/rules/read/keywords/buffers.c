/* The keywords that choose what other keywords test: sticky buffers, their transforms, and the
 * older modifiers that follow a content. */
#include "inspect/rules/read/draft.h"

#include "inspect/rules/ascii.h"

static bool enter(struct tp_draft *draft, enum tp_chain_source source, tp_view_id view)
{
	if (!tp_leave_buffer(draft))
		return false;
	draft->is_sticky = true;
	draft->buffer = (struct tp_chain){.source = source, .view = view};
	return true;
}

static bool read_field(struct tp_draft *draft, char *value TP_UNUSED, int field)
{
	return enter(draft, TP_SOURCE_VIEW, field) && tp_limit_to_field(draft, field);
}

static bool read_request_field(struct tp_draft *draft, char *value, int field)
{
	return read_field(draft, value, field) && tp_limit_directions(draft, TP_REQUESTS);
}

static bool read_response_field(struct tp_draft *draft, char *value, int field)
{
	return read_field(draft, value, field) && tp_limit_directions(draft, TP_RESPONSES);
}

static bool read_packet_header(struct tp_draft *draft, char *value TP_UNUSED, int source)
{
	draft->needs_packet = true;
	return enter(draft, source, 0);
}

static bool read_payload(struct tp_draft *draft, char *value TP_UNUSED, int detail TP_UNUSED)
{
	return tp_leave_buffer(draft);
}

static bool read_decoded(struct tp_draft *draft, char *value TP_UNUSED, int detail TP_UNUSED)
{
	if (!draft->decoder)
		return tp_fail(draft->error, "no base64_decode comes before it");
	return enter(draft, TP_SOURCE_DECODED, 0);
}

static bool read_modifier(struct tp_draft *draft, char *value TP_UNUSED, int field)
{
	struct tp_draft_step *content = draft->last_content;

	if (draft->is_sticky)
		return tp_fail(draft->error, "it cannot follow a sticky buffer without pkt_data");
	if (!content || content->chain->source != TP_SOURCE_VIEW ||
	    content->chain->view != TP_FIELD_PAYLOAD)
		return tp_fail(draft->error, "no content of the payload comes before it");
	content->chain = tp_field_chain(draft, field);
	return content->chain &&
	       (field != TP_FIELD_FILE || tp_limit_directions(draft, TP_RESPONSES));
}

static bool transform_buffer(struct tp_draft *draft, struct tp_transform transform)
{
	if (!draft->is_sticky || draft->buffer.source != TP_SOURCE_VIEW)
		return tp_fail(draft->error, "it must follow a sticky buffer of a protocol");
	draft->sticky_chain = NULL;
	return tp_views_derive(&draft->reader->storage->views, &draft->buffer.view, transform,
			       draft->error);
}

static bool read_transform(struct tp_draft *draft, char *value TP_UNUSED, int kind)
{
	return transform_buffer(draft, (struct tp_transform){.kind = kind});
}

static bool read_part_of_random(struct tp_draft *draft, char *value, int kind)
{
	return read_field(draft, value, TP_FIELD_TLS_RANDOM) && read_transform(draft, value, kind);
}

static bool read_xor(struct tp_draft *draft, char *value, int kind)
{
	size_t size = 0;

	if (!tp_unquote(&value, draft->error))
		return false;
	do {
		int high = tp_hex_value(value[2 * size]);
		int low = high < 0 ? -1 : tp_hex_value(value[2 * size + 1]);

		if (low < 0)
			return tp_fail(draft->error, "the key must be pairs of hexadecimal digits");
		value[size++] = (char)(high << 4 | low);
	} while (value[2 * size]);

	struct tp_bytes key = {tp_keep(draft->reader->storage, value, size), size};

	return transform_buffer(draft, (struct tp_transform){.kind = kind, .key = key});
}

static bool read_first_group(struct tp_draft *draft, char *value, int kind)
{
	const struct tp_regex *regex =
		tp_unquote(&value, draft->error) ? tp_read_regex(draft, value, 0) : NULL;
	uint32_t groups = 0;

	if (!regex)
		return false;
	pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &groups);
	if (groups != 1)
		return tp_fail(draft->error, "it needs exactly one group in parentheses");
	tp_regex_accelerate(regex, false);
	return transform_buffer(draft, (struct tp_transform){.kind = kind, .regex = regex});
}

const struct tp_keyword tp_buffer_keywords[] = {
	{"http.method", read_field, TP_BARE, TP_FIELD_HTTP_METHOD},
	{"http.uri", read_field, TP_BARE, TP_FIELD_HTTP_URI},
	{"http.uri.raw", read_field, TP_BARE, TP_FIELD_HTTP_RAW_URI},
	{"http.request_line", read_field, TP_BARE, TP_FIELD_HTTP_REQUEST_LINE},
	{"http_request_line", read_field, TP_BARE, TP_FIELD_HTTP_REQUEST_LINE},
	{"http.host", read_field, TP_BARE, TP_FIELD_HTTP_HOST},
	{"http.host.raw", read_field, TP_BARE, TP_FIELD_HTTP_RAW_HOST},
	{"http.user_agent", read_field, TP_BARE, TP_FIELD_HTTP_USER_AGENT},
	{"http.accept", read_field, TP_BARE, TP_FIELD_HTTP_ACCEPT},
	{"http_accept", read_field, TP_BARE, TP_FIELD_HTTP_ACCEPT},
	{"http.accept_enc", read_field, TP_BARE, TP_FIELD_HTTP_ACCEPT_ENCODING},
	{"http_accept_enc", read_field, TP_BARE, TP_FIELD_HTTP_ACCEPT_ENCODING},
	{"http.accept_lang", read_field, TP_BARE, TP_FIELD_HTTP_ACCEPT_LANGUAGE},
	{"http_accept_lang", read_field, TP_BARE, TP_FIELD_HTTP_ACCEPT_LANGUAGE},
	{"http.referer", read_field, TP_BARE, TP_FIELD_HTTP_REFERER},
	{"http_referer", read_field, TP_BARE, TP_FIELD_HTTP_REFERER},
	{"http.stat_code", read_field, TP_BARE, TP_FIELD_HTTP_STATUS_CODE},
	{"http.stat_msg", read_field, TP_BARE, TP_FIELD_HTTP_STATUS_MESSAGE},
	{"http.response_line", read_field, TP_BARE, TP_FIELD_HTTP_RESPONSE_LINE},
	{"http_response_line", read_field, TP_BARE, TP_FIELD_HTTP_RESPONSE_LINE},
	{"http.server", read_field, TP_BARE, TP_FIELD_HTTP_SERVER},
	{"http.location", read_field, TP_BARE, TP_FIELD_HTTP_LOCATION},
	{"http.protocol", read_field, TP_BARE, TP_FIELD_HTTP_VERSION},
	{"http_protocol", read_field, TP_BARE, TP_FIELD_HTTP_VERSION},
	{"http.start", read_field, TP_BARE, TP_FIELD_HTTP_START},
	{"http_start", read_field, TP_BARE, TP_FIELD_HTTP_START},
	{"http.header", read_field, TP_BARE, TP_FIELD_HTTP_HEADERS},
	{"http.header.raw", read_field, TP_BARE, TP_FIELD_HTTP_RAW_HEADERS},
	{"http.header_names", read_field, TP_BARE, TP_FIELD_HTTP_HEADER_NAMES},
	{"http_header_names", read_field, TP_BARE, TP_FIELD_HTTP_HEADER_NAMES},
	{"http.request_header", read_request_field, TP_BARE, TP_FIELD_HTTP_EACH_HEADER},
	{"http.response_header", read_response_field, TP_BARE, TP_FIELD_HTTP_EACH_HEADER},
	{"http.cookie", read_field, TP_BARE, TP_FIELD_HTTP_COOKIE},
	{"http.connection", read_field, TP_BARE, TP_FIELD_HTTP_CONNECTION},
	{"http_connection", read_field, TP_BARE, TP_FIELD_HTTP_CONNECTION},
	{"http.content_type", read_field, TP_BARE, TP_FIELD_HTTP_CONTENT_TYPE},
	{"http_content_type", read_field, TP_BARE, TP_FIELD_HTTP_CONTENT_TYPE},
	{"http.content_len", read_field, TP_BARE, TP_FIELD_HTTP_CONTENT_LENGTH},
	{"http_content_len", read_field, TP_BARE, TP_FIELD_HTTP_CONTENT_LENGTH},
	{"http.request_body", read_field, TP_BARE, TP_FIELD_REQUEST_BODY},
	{"http.response_body", read_response_field, TP_BARE, TP_FIELD_FILE},
	{"file.data", read_field, TP_BARE, TP_FIELD_FILE},
	{"file_data", read_field, TP_BARE, TP_FIELD_FILE},
	{"file.name", read_field, TP_BARE, TP_FIELD_FILE_NAME},
	{"dns.query", read_field, TP_BARE, TP_FIELD_DNS_QUERY},
	{"dns_query", read_field, TP_BARE, TP_FIELD_DNS_QUERY},
	{"tls.sni", read_field, TP_BARE, TP_FIELD_TLS_SERVER_NAME},
	{"tls_sni", read_field, TP_BARE, TP_FIELD_TLS_SERVER_NAME},
	{"tls.random", read_field, TP_BARE, TP_FIELD_TLS_RANDOM},
	{"tls.cert_subject", read_field, TP_BARE, TP_FIELD_TLS_SUBJECT},
	{"tls_cert_subject", read_field, TP_BARE, TP_FIELD_TLS_SUBJECT},
	{"tls.cert_issuer", read_field, TP_BARE, TP_FIELD_TLS_ISSUER},
	{"tls_cert_issuer", read_field, TP_BARE, TP_FIELD_TLS_ISSUER},
	{"tls.cert_serial", read_field, TP_BARE, TP_FIELD_TLS_SERIAL},
	{"tls_cert_serial", read_field, TP_BARE, TP_FIELD_TLS_SERIAL},
	{"tls.cert_fingerprint", read_field, TP_BARE, TP_FIELD_TLS_FINGERPRINT},
	{"tls_cert_fingerprint", read_field, TP_BARE, TP_FIELD_TLS_FINGERPRINT},
	{"tls.certs", read_field, TP_BARE, TP_FIELD_TLS_CERTIFICATE},
	{"ja3.string", read_request_field, TP_BARE, TP_FIELD_JA3_STRING},
	{"ja3_string", read_request_field, TP_BARE, TP_FIELD_JA3_STRING},
	{"ja3.hash", read_request_field, TP_BARE, TP_FIELD_JA3_HASH},
	{"ja3_hash", read_request_field, TP_BARE, TP_FIELD_JA3_HASH},
	{"ja3s.string", read_response_field, TP_BARE, TP_FIELD_JA3_STRING},
	{"ja3s.hash", read_response_field, TP_BARE, TP_FIELD_JA3_HASH},
	{"ssh.proto", read_field, TP_BARE, TP_FIELD_SSH_VERSION},
	{"ssh_proto", read_field, TP_BARE, TP_FIELD_SSH_VERSION},
	{"ssh.software", read_field, TP_BARE, TP_FIELD_SSH_SOFTWARE},
	{"ssh_software", read_field, TP_BARE, TP_FIELD_SSH_SOFTWARE},
	{"ssh.hassh", read_request_field, TP_BARE, TP_FIELD_HASSH_HASH},
	{"ssh-hassh", read_request_field, TP_BARE, TP_FIELD_HASSH_HASH},
	{"ssh.hassh.string", read_request_field, TP_BARE, TP_FIELD_HASSH_STRING},
	{"ssh-hassh-string", read_request_field, TP_BARE, TP_FIELD_HASSH_STRING},
	{"ssh.hassh.server", read_response_field, TP_BARE, TP_FIELD_HASSH_HASH},
	{"ssh-hassh-server", read_response_field, TP_BARE, TP_FIELD_HASSH_HASH},
	{"ssh.hassh.server.string", read_response_field, TP_BARE, TP_FIELD_HASSH_STRING},
	{"ssh-hassh-server-string", read_response_field, TP_BARE, TP_FIELD_HASSH_STRING},
	{"quic.sni", read_field, TP_BARE, TP_FIELD_QUIC_SERVER_NAME},
	{"quic.version", read_field, TP_BARE, TP_FIELD_QUIC_VERSION},
	{"tls.random_time", read_part_of_random, TP_BARE, TP_RANDOM_TIME},
	{"tls.random_bytes", read_part_of_random, TP_BARE, TP_RANDOM_BYTES},
	{"ipv4.hdr", read_packet_header, TP_BARE, TP_SOURCE_IPV4_HEADER},
	{"ipv6.hdr", read_packet_header, TP_BARE, TP_SOURCE_IPV6_HEADER},
	{"tcp.hdr", read_packet_header, TP_BARE, TP_SOURCE_TCP_HEADER},
	{"udp.hdr", read_packet_header, TP_BARE, TP_SOURCE_UDP_HEADER},
	{"icmpv4.hdr", read_packet_header, TP_BARE, TP_SOURCE_ICMPV4_HEADER},
	{"icmpv6.hdr", read_packet_header, TP_BARE, TP_SOURCE_ICMPV6_HEADER},
	{"pkt_data", read_payload, TP_BARE, 0},
	{"base64_data", read_decoded, TP_BARE, 0},

	{"http_method", read_modifier, TP_BARE, TP_FIELD_HTTP_METHOD},
	{"http_uri", read_modifier, TP_BARE, TP_FIELD_HTTP_URI},
	{"http_raw_uri", read_modifier, TP_BARE, TP_FIELD_HTTP_RAW_URI},
	{"http_host", read_modifier, TP_BARE, TP_FIELD_HTTP_HOST},
	{"http_raw_host", read_modifier, TP_BARE, TP_FIELD_HTTP_RAW_HOST},
	{"http_user_agent", read_modifier, TP_BARE, TP_FIELD_HTTP_USER_AGENT},
	{"http_stat_code", read_modifier, TP_BARE, TP_FIELD_HTTP_STATUS_CODE},
	{"http_stat_msg", read_modifier, TP_BARE, TP_FIELD_HTTP_STATUS_MESSAGE},
	{"http_header", read_modifier, TP_BARE, TP_FIELD_HTTP_HEADERS},
	{"http_raw_header", read_modifier, TP_BARE, TP_FIELD_HTTP_RAW_HEADERS},
	{"http_cookie", read_modifier, TP_BARE, TP_FIELD_HTTP_COOKIE},
	{"http_client_body", read_modifier, TP_BARE, TP_FIELD_REQUEST_BODY},
	{"http_server_body", read_modifier, TP_BARE, TP_FIELD_FILE},

	{"dotprefix", read_transform, TP_BARE, TP_DOT_PREFIX},
	{"strip_whitespace", read_transform, TP_BARE, TP_STRIP_WHITESPACE},
	{"compress_whitespace", read_transform, TP_BARE, TP_COMPRESS_WHITESPACE},
	{"to_lowercase", read_transform, TP_BARE, TP_TO_LOWERCASE},
	{"to_uppercase", read_transform, TP_BARE, TP_TO_UPPERCASE},
	{"header_lowercase", read_transform, TP_BARE, TP_HEADER_LOWERCASE},
	{"strip_pseudo_headers", read_transform, TP_BARE, TP_STRIP_PSEUDO_HEADERS},
	{"url_decode", read_transform, TP_BARE, TP_URL_DECODE},
	{"to_md5", read_transform, TP_BARE, TP_TO_MD5},
	{"to_sha1", read_transform, TP_BARE, TP_TO_SHA1},
	{"to_sha256", read_transform, TP_BARE, TP_TO_SHA256},
	{"xor", read_xor, TP_WITH_VALUE, TP_XOR_WITH_KEY},
	{"pcrexform", read_first_group, TP_WITH_VALUE, TP_FIRST_GROUP},
	{0},
};
