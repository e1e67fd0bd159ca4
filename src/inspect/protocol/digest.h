/* The hashes that fingerprints and the keys of QUIC are made of. None allocates or fails. */
#pragma once

#include "inspect/protocol/draft.h"

enum {
	TP_SHA256_BYTES = 32
};

/* In lower-case hexadecimal, the second with colons. They are absent if `bytes` is. */
struct tp_bytes tp_md5_text(struct tp_draft *draft, struct tp_bytes bytes);
struct tp_bytes tp_sha1_text(struct tp_draft *draft, struct tp_bytes bytes);

/* The key has at most 64 bytes. */
void tp_hmac_sha256(struct tp_bytes key, struct tp_bytes bytes, uint8_t mac[TP_SHA256_BYTES]);
