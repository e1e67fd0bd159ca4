#include "inspect/protocol/digest.h"

/* The calls that replace these in OpenSSL 3 allocate and take locks for every hash. */
#define OPENSSL_API_COMPAT 10101
#include <openssl/md5.h>
#include <openssl/sha.h>

enum {
	INNER_PAD = 0x36,
	OUTER_PAD = 0x5c,
};

struct tp_bytes tp_md5_text(struct tp_draft *draft, struct tp_bytes bytes)
{
	uint8_t hash[MD5_DIGEST_LENGTH];

	if (!bytes.data)
		return TP_ABSENT;
	MD5(bytes.data, bytes.size, hash);
	return tp_draft_hex(draft, (struct tp_bytes){hash, sizeof(hash)}, 0);
}

struct tp_bytes tp_sha1_text(struct tp_draft *draft, struct tp_bytes bytes)
{
	uint8_t hash[SHA_DIGEST_LENGTH];
	SHA_CTX context;

	if (!bytes.data)
		return TP_ABSENT;
	SHA1_Init(&context);
	SHA1_Update(&context, bytes.data, bytes.size);
	SHA1_Final(hash, &context);
	return tp_draft_hex(draft, (struct tp_bytes){hash, sizeof(hash)}, TP_HEX_COLONS);
}

static void hash_after_key(struct tp_bytes key, uint8_t pad, struct tp_bytes bytes, uint8_t *hash)
{
	uint8_t block[SHA256_CBLOCK] = {0};
	SHA256_CTX context;

	memcpy(block, key.data, key.size);
	for (size_t i = 0; i < sizeof(block); i++)
		block[i] ^= pad;
	SHA256_Init(&context);
	SHA256_Update(&context, block, sizeof(block));
	SHA256_Update(&context, bytes.data, bytes.size);
	SHA256_Final(hash, &context);
}

void tp_hmac_sha256(struct tp_bytes key, struct tp_bytes bytes, uint8_t mac[TP_SHA256_BYTES])
{
	uint8_t inner[TP_SHA256_BYTES];

	hash_after_key(key, INNER_PAD, bytes, inner);
	hash_after_key(key, OUTER_PAD, (struct tp_bytes){inner, sizeof(inner)}, mac);
}
