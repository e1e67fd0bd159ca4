/* What DNS looks like (RFC 1035). */
#pragma once

#include "base/bytes.h"

#include <stdbool.h>

enum {
	TP_DNS_HEADER_BYTES = 12
};

/* Whether a message of this size could hold the records that the header counts. */
bool tp_dns_header_fits(const uint8_t *header, size_t size);
/* Enough for the port of DNS: the header fits, and so does the first question. */
bool tp_dns_is_message(struct tp_bytes message);
/* Enough for any port: one question as a stub resolver asks it, which rules out mDNS and LLMNR. */
bool tp_dns_is_plain_query(struct tp_bytes message);
