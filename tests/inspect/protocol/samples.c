#include "inspect/protocol/samples.h"

#include "inspect/protocol/quic/protection.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
	TAG_BYTES = 16,
	SAMPLE_OFFSET = 4,
};

void add_number(struct text *text, uint64_t number, size_t size)
{
	while (size-- > 0)
		text_add(text, (struct tp_bytes){&(uint8_t){number >> 8 * size}, 1});
}

void add_repeated(struct text *text, char byte, size_t count)
{
	uint8_t block[4096];

	memset(block, byte, sizeof(block));
	for (size_t i = 0; i < count; i += sizeof(block))
		text_add(text, tp_bytes_first((struct tp_bytes){block, sizeof(block)}, count - i));
}

void add_counted(struct text *text, size_t count_size, struct tp_bytes bytes)
{
	add_number(text, bytes.size, count_size);
	text_add(text, bytes);
}

/* It takes `inner` over. */
static void wrap(struct text *text, size_t count_size, struct text *inner)
{
	add_counted(text, count_size, text_bytes(inner));
	text_clear(inner);
}

void add_compressed(struct text *text, int window_bits, struct tp_bytes bytes)
{
	size_t room = compressBound(bytes.size) + 32;
	uint8_t *packed = malloc(room);
	z_stream stream = {.next_in = bytes.data,
			   .avail_in = bytes.size,
			   .next_out = packed,
			   .avail_out = room};

	assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY),
			 Z_OK);
	assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
	text_add(text, (struct tp_bytes){packed, stream.total_out});
	deflateEnd(&stream);
	free(packed);
}

void add_dns_query(struct text *text, const char *name, unsigned copies)
{
	text_add(text, TP_BYTES("id\1\0"));
	add_number(text, copies, 2);
	add_number(text, 0, 6);
	for (unsigned i = 0; i < copies; i++) {
		for (const char *label = name; *label;) {
			size_t size = strcspn(label, ".");

			add_counted(text, 1, (struct tp_bytes){(const uint8_t *)label, size});
			label += size + (label[size] == '.');
		}
		text_add(text, TP_BYTES("\0\0\1\0\1"));
	}
}

void add_client_hello(struct text *text, const char *server_name, size_t padding)
{
	struct tp_bytes name = {(const uint8_t *)server_name, strlen(server_name)};
	struct text body = {0}, extensions = {0};

	text_add(&extensions, TP_BYTES("\x1a\x1a\0\0"
				       "\0\0"));
	add_number(&extensions, name.size + 5, 2);
	add_number(&extensions, name.size + 3, 2);
	add_counted(&extensions, 3, name);
	text_add(&extensions, TP_BYTES("\0\x0a\0\x08\0\6\x2a\x2a\0\x1d\0\x17"));
	text_add(&extensions, TP_BYTES("\0\x0b\0\2\1\0"));
	text_add(&extensions, TP_BYTES("\0\x2b\0\7\6\x3a\x3a\3\4\3\3"));
	add_number(&extensions, 21, 2);
	add_number(&extensions, padding, 2);
	add_repeated(&extensions, 0, padding);

	add_number(&body, 0x0303, 2);
	add_repeated(&body, 'c', 32);
	text_add(&body, TP_BYTES("\2id"
				 "\0\6\x0a\x0a\x13\1\0\x2f"
				 "\1\0"));
	wrap(&body, 2, &extensions);
	add_number(text, 1, 1);
	wrap(text, 3, &body);
}

static void add_answer(struct text *text, uint16_t version, struct tp_bytes random)
{
	struct text body = {0};

	add_number(&body, 0x0303, 2);
	text_add(&body, random);
	text_add(&body, TP_BYTES("\0\0\x2f\0"));
	if (version > 0x0303) {
		text_add(&body, TP_BYTES("\0\6\0\x2b\0\2"));
		add_number(&body, version, 2);
	}
	add_number(text, 2, 1);
	wrap(text, 3, &body);
}

void add_server_hello(struct text *text, uint16_t version)
{
	add_answer(text, version, TP_BYTES("thirty-two bytes of server noise"));
}

void add_retry_request(struct text *text)
{
	struct tp_bytes name = TP_BYTES("HelloRetryRequest");
	uint8_t hash[32];

	assert_true(EVP_Digest(name.data, name.size, hash, NULL, EVP_sha256(), NULL));
	add_answer(text, 0x0304, (struct tp_bytes){hash, sizeof(hash)});
}

void add_chain(struct text *text, struct tp_bytes certificate, unsigned copies)
{
	struct text body = {0}, list = {0};

	for (unsigned i = 0; i < copies; i++)
		add_counted(&list, 3, certificate);
	wrap(&body, 3, &list);
	add_number(text, 11, 1);
	wrap(text, 3, &body);
}

static void add_sequence(struct text *text, struct tp_bytes contents)
{
	text_add(text, TP_BYTES("\x30\x82"));
	add_counted(text, 2, contents);
}

void add_certificate(struct text *text, struct tp_bytes subject)
{
	struct text fields = {0}, whole = {0};

	text_add(&fields, TP_BYTES("\xa0\3\2\1\2"
				   "\2\3\0\x80\xab"
				   "\x30\0"));
	add_sequence(&fields, TP_BYTES("\x31\x0d\x30\x0b\6\3\x55\4\3\x0c\4Root"));
	add_sequence(&fields, TP_BYTES("\x17\x0d"
				       "991231235959Z"
				       "\x18\x0f"
				       "20600101000000Z"));
	add_sequence(&fields, subject);
	add_sequence(&whole, text_bytes(&fields));
	add_sequence(text, text_bytes(&whole));
	text_clear(&fields);
	text_clear(&whole);
}

void add_records(struct text *text, uint8_t type, struct tp_bytes bytes, size_t most)
{
	for (; bytes.size > 0; bytes = tp_bytes_after(bytes, most)) {
		add_number(text, type << 16 | 0x0301, 3);
		add_counted(text, 2, tp_bytes_first(bytes, most));
	}
}

void add_ssh_packet(struct text *text, uint8_t type, struct tp_bytes payload)
{
	enum {
		PADDING = 4
	};

	add_number(text, 2 + payload.size + PADDING, 4);
	add_number(text, PADDING << 8 | type, 2);
	text_add(text, payload);
	add_repeated(text, 0, PADDING);
}

void add_ssh_offer(struct text *text)
{
	static const char *const lists[] = {
		"kex-a,kex-b", "key", "cipher-up", "cipher-down", "mac-up", "mac-down", "zip-up",
		"zip-down",    "",    "",
	};
	struct text payload = {0};

	add_repeated(&payload, 'c', 16);
	for (size_t i = 0; i < sizeof(lists) / sizeof(*lists); i++)
		add_counted(&payload, 4,
			    (struct tp_bytes){(const uint8_t *)lists[i], strlen(lists[i])});
	add_repeated(&payload, 0, 5);
	add_ssh_packet(text, 20, text_bytes(&payload));
	text_clear(&payload);
}

static void add_quic_number(struct text *text, size_t number)
{
	if (number < 0x40)
		add_number(text, number, 1);
	else if (number < 0x4000)
		add_number(text, 0x4000 | number, 2);
	else
		add_number(text, 0x80000000 | number, 4);
}

void add_crypto_frame(struct text *text, size_t offset, struct tp_bytes bytes)
{
	add_number(text, 6, 1);
	add_quic_number(text, offset);
	add_quic_number(text, bytes.size);
	text_add(text, bytes);
}

/* In place. The packet has room for the tag. */
static void protect(const struct initial *initial, const struct tp_quic_packet *packet)
{
	struct tp_quic_keys keys =
		tp_quic_keys_of(packet->dialect, initial->origin, initial->direction);
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
	uint8_t *header = (uint8_t *)packet->header.data, *number = header + packet->header.size;
	uint8_t *frames = number + initial->number_size, mask[16];
	int size, frames_size = (int)(packet->protected.size - initial->number_size - TAG_BYTES);

	for (size_t i = 0; i < sizeof(initial->number); i++)
		keys.nonce[sizeof(keys.nonce) - 1 - i] ^= (uint8_t)(initial->number >> 8 * i);
	EVP_EncryptInit(context, EVP_aes_128_gcm(), keys.packet, keys.nonce);
	EVP_EncryptUpdate(context, NULL, &size, header, (int)(frames - header));
	EVP_EncryptUpdate(context, frames, &size, frames, frames_size);
	EVP_EncryptFinal(context, mask, &size);
	EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, TAG_BYTES, frames + frames_size);
	EVP_EncryptInit(context, EVP_aes_128_ecb(), keys.header, NULL);
	EVP_EncryptUpdate(context, mask, &size, number + SAMPLE_OFFSET, sizeof(mask));
	EVP_CIPHER_CTX_free(context);
	header[0] ^= mask[0] & 0x0f;
	for (size_t i = 0; i < initial->number_size; i++)
		number[i] ^= mask[1 + i];
}

void add_initial(struct text *text, const struct initial *initial, struct tp_bytes frames)
{
	size_t start = text->size, padding = frames.size < SAMPLE_OFFSET ? SAMPLE_OFFSET : 0;
	struct tp_quic_packet packet;

	add_number(text, (initial->version == QUIC_2 ? 0xd0 : 0xc0) | (initial->number_size - 1),
		   1);
	add_number(text, initial->version, 4);
	add_counted(text, 1, initial->destination);
	add_number(text, 0, 2); /* No source and no token. */
	add_quic_number(text, initial->number_size + frames.size + padding + TAG_BYTES);
	add_number(text, initial->number, initial->number_size);
	text_add(text, frames);
	add_repeated(text, 0, padding + TAG_BYTES);
	assert_true(tp_quic_take_packet(
		&(struct tp_cursor){.rest = tp_bytes_after(text_bytes(text), start)}, &packet));
	protect(initial, &packet);
}
