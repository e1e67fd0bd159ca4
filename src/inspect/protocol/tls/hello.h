/* The parts of a ClientHello or a ServerHello (RFC 8446, 4.1). */
#pragma once

#include "inspect/protocol/draft.h"

enum {
	TP_SSL_2 = 0x0002,
	TP_TLS_1_2 = 0x0303,
};

/* It points into the hello. What a malformed one lacks is absent. */
struct tp_hello {
	enum tp_direction direction;
	uint16_t legacy_version;
	uint16_t version; /* The one that a client prefers, or that a server has chosen. */
	struct tp_bytes random, ciphers, extensions, server_name;
};

struct tp_hello tp_hello_parse(struct tp_bytes body, enum tp_direction direction);
/* Whether a server asks for another hello with it. */
bool tp_hello_is_retry(const struct tp_hello *hello);
/* JA3S, for a server's. */
struct tp_bytes tp_hello_ja3(const struct tp_hello *hello, struct tp_draft *draft);
