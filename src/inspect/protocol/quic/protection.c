#include "inspect/protocol/quic/protection.h"

#include "inspect/protocol/digest.h"

#include <openssl/evp.h>
#include <pthread.h>
#include <sys/param.h>

enum {
	LONGEST_NUMBER = 4,
	SAMPLE_BYTES = 16,
	TAG_BYTES = 16,
	PROTECTED_FLAGS = 0x0f,
	NUMBER_SIZE_FLAGS = 0x03,
};

/* What is left of a header once its protection is off. */
struct bare_header {
	uint8_t first, number[LONGEST_NUMBER];
	size_t number_size;
};

static EVP_CIPHER *header_cipher, *packet_cipher;

/* To look a cipher up costs more than to use it. */
static void fetch_ciphers(void)
{
	header_cipher = EVP_CIPHER_fetch(NULL, "AES-128-ECB", NULL);
	packet_cipher = EVP_CIPHER_fetch(NULL, "AES-128-GCM", NULL);
}

/* HKDF-Expand-Label, for no more than one block. */
static void expand(const uint8_t *secret, struct tp_bytes prefix, struct tp_bytes name,
		   uint8_t *output, uint8_t size)
{
	uint8_t label[32], block[TP_SHA256_BYTES];
	struct tp_writer writer = {label, label};

	tp_write(&writer, (struct tp_bytes){(uint8_t[]){0, size, prefix.size + name.size}, 3});
	tp_write(&writer, prefix);
	tp_write(&writer, name);
	tp_write(&writer, TP_BYTES("\0\1")); /* No context, and the block's number. */
	tp_hmac_sha256((struct tp_bytes){secret, TP_SHA256_BYTES}, tp_written(&writer), block);
	memcpy(output, block, size);
}

struct tp_quic_keys tp_quic_keys_of(const struct tp_quic_dialect *dialect, struct tp_bytes origin,
				    enum tp_direction direction)
{
	struct tp_bytes prefix =
		dialect->is_second ? TP_BYTES("tls13 quicv2 ") : TP_BYTES("tls13 quic ");
	struct tp_quic_keys keys = {.dialect = dialect};
	uint8_t secret[TP_SHA256_BYTES];

	tp_hmac_sha256((struct tp_bytes){dialect->salt, sizeof(dialect->salt)}, origin, secret);
	expand(secret, TP_BYTES("tls13 "),
	       direction == TP_TO_SERVER ? TP_BYTES("client in") : TP_BYTES("server in"), secret,
	       sizeof(secret));
	expand(secret, prefix, TP_BYTES("key"), keys.packet, sizeof(keys.packet));
	expand(secret, prefix, TP_BYTES("hp"), keys.header, sizeof(keys.header));
	expand(secret, prefix, TP_BYTES("iv"), keys.nonce, sizeof(keys.nonce));
	return keys;
}

static bool unmask(EVP_CIPHER_CTX *context, const struct tp_quic_keys *keys,
		   const struct tp_quic_packet *packet, struct bare_header *bare)
{
	const uint8_t *protected = packet->protected.data;
	uint8_t mask[SAMPLE_BYTES];
	int size;

	if (!EVP_EncryptInit_ex2(context, header_cipher, keys->header, NULL, NULL) ||
	    !EVP_EncryptUpdate(context, mask, &size, protected + LONGEST_NUMBER, SAMPLE_BYTES))
		return false;
	bare->first = packet->header.data[0] ^ (mask[0] & PROTECTED_FLAGS);
	bare->number_size = (bare->first & NUMBER_SIZE_FLAGS) + 1;
	for (size_t i = 0; i < LONGEST_NUMBER; i++)
		bare->number[i] = protected[i] ^ mask[1 + i];
	return true;
}

/* The one nearest to the expected among those that end as the header says. */
static uint64_t whole_number(const struct bare_header *bare, uint64_t expected)
{
	uint64_t window = (uint64_t)1 << 8 * bare->number_size;
	uint64_t number =
		(expected & ~(window - 1)) | tp_big_endian(bare->number, bare->number_size);

	if (number + window / 2 <= expected)
		return number + window;
	return number > expected + window / 2 && number >= window ? number - window : number;
}

static bool feed(EVP_CIPHER_CTX *context, struct tp_bytes bytes, uint8_t *plain)
{
	int size;

	return EVP_DecryptUpdate(context, plain, &size, bytes.data, (int)bytes.size);
}

static struct tp_bytes decrypt(EVP_CIPHER_CTX *context, struct tp_quic_keys *keys,
			       const struct tp_quic_packet *packet, const struct bare_header *bare,
			       uint8_t *plain)
{
	uint64_t number = whole_number(bare, keys->next_number);
	struct tp_bytes sealed = tp_bytes_after(packet->protected, bare->number_size);
	uint8_t nonce[sizeof(keys->nonce)];
	int size;

	sealed.size -= TAG_BYTES;
	memcpy(nonce, keys->nonce, sizeof(nonce));
	for (size_t i = 0; i < sizeof(number); i++)
		nonce[sizeof(nonce) - 1 - i] ^= (uint8_t)(number >> 8 * i);
	if (!EVP_DecryptInit_ex2(context, packet_cipher, keys->packet, nonce, NULL) ||
	    !feed(context, (struct tp_bytes){&bare->first, 1}, NULL) ||
	    !feed(context, tp_bytes_after(packet->header, 1), NULL) ||
	    !feed(context, (struct tp_bytes){bare->number, bare->number_size}, NULL) ||
	    !feed(context, sealed, plain) ||
	    !EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, TAG_BYTES,
				 (void *)(sealed.data + sealed.size)) ||
	    !EVP_DecryptFinal_ex(context, plain + sealed.size, &size))
		return TP_ABSENT;
	keys->next_number = MAX(keys->next_number, number + 1);
	return (struct tp_bytes){plain, sealed.size};
}

struct tp_bytes tp_quic_open(struct tp_quic_keys *keys, const struct tp_quic_packet *packet,
			     uint8_t *plain)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct tp_bytes frames = TP_ABSENT;
	struct bare_header bare;

	if (packet->protected.size < LONGEST_NUMBER + SAMPLE_BYTES)
		return frames;
	pthread_once(&once, fetch_ciphers);

	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();

	if (context && unmask(context, keys, packet, &bare))
		frames = decrypt(context, keys, packet, &bare, plain);
	EVP_CIPHER_CTX_free(context);
	return frames;
}
