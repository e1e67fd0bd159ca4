/* The parts of a SIP message (RFC 3261), which borrow its bytes. */
#pragma once

#include "inspect/gateway/rewriter.h"

enum tp_sip_header {
	TP_SIP_OTHER,
	TP_SIP_VIA,
	TP_SIP_TARGET, /* Contact, Route and Record-Route: where later requests go. */
	TP_SIP_PARTY, /* From and To. */
	TP_SIP_CALL_ID,
	TP_SIP_CSEQ,
	TP_SIP_CONTENT_TYPE,
	TP_SIP_CONTENT_LENGTH,
};

struct tp_sip_message {
	struct tp_bytes uri; /* Of a request. */
	uint32_t status; /* Of a response; otherwise 0. */
	struct tp_bytes method; /* Of the request, or of the one that is answered. */
	struct tp_bytes call_id;
	struct tp_bytes headers; /* With the empty line that ends them. */
	struct tp_bytes length_text; /* TP_ABSENT without a Content-Length. */
	uint32_t length; /* Of the body, which may reach beyond the bytes. */
	struct tp_bytes sdp; /* The body, if it is a session description and all there. */
	bool announces_sdp;
};

/* False means that it is no SIP, or that two readers could differ on where it ends. */
bool tp_sip_parse(struct tp_bytes bytes, struct tp_sip_message *out);
/* Takes a line off `headers`. One that continues a header leaves `kind` as it is. False means that
 * there are no more. */
bool tp_sip_next_header(struct tp_bytes *headers, enum tp_sip_header *kind, struct tp_bytes *value);
