/* The first fields of an X.509 certificate (RFC 5280, 4.1). Nothing is verified. */
#pragma once

#include "inspect/protocol/tls/der.h"

/* It points into the certificate. If that is malformed, all of it is absent. */
struct tp_certificate {
	struct tp_bytes serial, issuer, subject;
	struct tp_der not_before, not_after;
};

struct tp_certificate tp_certificate_parse(struct tp_bytes bytes);
/* In seconds since 1970. False means that it is no time. */
bool tp_certificate_time(struct tp_der time, int64_t *seconds);
