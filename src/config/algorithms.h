/* The algorithms of tunnels, and what each takes. The numbers travel between members of a cluster.
 */
#pragma once

#include "config/choice.h"

#include <stdbool.h>
#include <stdint.h>

enum tp_cipher {
	TP_AES128_GCM,
	TP_AES192_GCM,
	TP_AES256_GCM,
	TP_CHACHA20_POLY1305,
	TP_AES128_CBC,
	TP_AES192_CBC,
	TP_AES256_CBC,
	TP_3DES_CBC,
	TP_CIPHERS,
	TP_DES_CBC = TP_CIPHERS, /* It has a word only to be refused with a reason. */
};

enum tp_integrity {
	TP_SHA256,
	TP_SHA384,
	TP_SHA512,
	TP_SHA1,
	TP_MD5,
	TP_INTEGRITIES,
};

/* As IANA numbers them. */
enum tp_group {
	TP_MODP1024 = 2,
	TP_MODP1536 = 5,
	TP_MODP2048 = 14,
	TP_MODP3072 = 15,
	TP_MODP4096 = 16,
	TP_ECP256 = 19,
	TP_ECP384 = 20,
	TP_ECP521 = 21,
	TP_CURVE25519 = 31,
};

enum {
	TP_SALT_SIZE = 4,
	TP_LARGEST_CIPHER_KEY = 32 + TP_SALT_SIZE,
	TP_LARGEST_INTEGRITY_KEY = 64,
};

/* Sizes are in bytes. */
struct tp_cipher_facts {
	uint8_t key_size; /* With the salt, if it `authenticates`. */
	uint8_t iv_size, block_size;
	bool authenticates; /* It needs no tp_integrity. */
};

struct tp_integrity_facts {
	uint8_t key_size, check_size;
};

extern const struct tp_cipher_facts tp_ciphers[TP_CIPHERS];
extern const struct tp_integrity_facts tp_integrities[TP_INTEGRITIES];
/* The first two are in the order of their numbers. */
extern const struct tp_choice tp_cipher_words[], tp_integrity_words[], tp_group_words[];

/* The size of the value by which a receiver checks a packet. */
static inline unsigned tp_check_size(enum tp_cipher cipher, enum tp_integrity integrity)
{
	return tp_ciphers[cipher].authenticates ? 16 : tp_integrities[integrity].check_size;
}

/* The largest packet whose ESP, from that header on, takes at most `room` bytes. */
unsigned tp_esp_capacity(enum tp_cipher cipher, enum tp_integrity integrity, unsigned room);
