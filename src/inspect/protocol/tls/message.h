/* What one end says in a handshake of TLS, be it in records or in QUIC. */
#pragma once

#include "inspect/protocol/tls/certificate.h"
#include "inspect/protocol/tls/hello.h"

struct tp_tls_message {
	struct tp_draft draft;
	bool has_hello;
	struct tp_hello hello; /* Without one, its version may be a record's. */
	unsigned chain_length;
	struct tp_bytes *chain; /* NULL until one has come. */
	struct tp_certificate certificate; /* The first in the chain. */
};

/* Of the reading's protocol. */
struct tp_tls_message *tp_tls_message_create(struct tp_reading *reading);
/* It copies the body, and settles what that holds. */
void tp_tls_message_set_hello(struct tp_tls_message *message, struct tp_bytes body);
/* The body must last until the message ends. */
void tp_tls_message_set_chain(struct tp_tls_message *message, struct tp_bytes body);
