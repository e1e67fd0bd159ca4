/* What the readers of protocols take at most. Unless a limit says otherwise, what lies beyond it
 * goes unread, and the conversation says that it has overflowed. */
#pragma once

enum {
	/* An end that says this much in no known protocol makes the session's protocol "other". */
	TP_MAX_UNRECOGNISED_BYTES = 4096,
	/* As do this many datagrams, except on the port of DNS. */
	TP_MAX_UNRECOGNISED_DATAGRAMS = 8,

	/* Of a start line, and of the headers of a message, of a trailer or of a form's part. */
	TP_MAX_HTTP_HEAD_BYTES = 64 * 1024,
	TP_MAX_HTTP_HEADER_NAMES = 256,
	TP_MAX_HTTP_UNANSWERED_REQUESTS = 512,
	/* What a client sends into a tunnel before the proxy has opened it. */
	TP_MAX_HTTP_EARLY_BYTES = 16 * 1024,
	TP_MAX_HTTP_CODINGS = 3,
	/* The bodies of one direction may inflate to the allowance, plus the ratio times their
	 * size. */
	TP_HTTP_INFLATION_ALLOWANCE = 1024 * 1024,
	TP_HTTP_INFLATION_RATIO = 128,
	TP_MAX_HTTP_BOUNDARY_BYTES = 200,
	/* Of one form. The contents of further files are still read. */
	TP_MAX_HTTP_FILE_NAMES = 256,
	/* A longer name is cut short, which is no overflow. */
	TP_MAX_FILE_NAME_BYTES = 1024,

	TP_MAX_DNS_QUESTIONS = 64,
	/* Four times what DNS allows. A longer name is cut short, which is no overflow. */
	TP_MAX_DNS_NAME_BYTES = 1025,

	/* Of a hello, or of a chain of certificates. */
	TP_MAX_TLS_HANDSHAKE_BYTES = 128 * 1024,
	TP_MAX_TLS_CERTIFICATES = 32,
	/* Of all the hellos that one end sends in Initial packets. */
	TP_MAX_QUIC_HELLO_BYTES = 16 * 1024,
	TP_MAX_QUIC_PACKET_BYTES = 16 * 1024,

	/* What SSH allows. A longer banner is cut short, which is no overflow. */
	TP_MAX_SSH_BANNER_BYTES = 255,
	/* Of the packet that lists an end's algorithms. */
	TP_MAX_SSH_OFFER_BYTES = 64 * 1024,
};
