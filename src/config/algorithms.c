#include "config/algorithms.h"

enum {
	ESP_HEADER = 8,
	ESP_TRAILER = 2,
};

const struct tp_cipher_facts tp_ciphers[TP_CIPHERS] = {
	[TP_AES128_GCM] = {16 + TP_SALT_SIZE, 8, 4, true},
	[TP_AES192_GCM] = {24 + TP_SALT_SIZE, 8, 4, true},
	[TP_AES256_GCM] = {32 + TP_SALT_SIZE, 8, 4, true},
	[TP_CHACHA20_POLY1305] = {32 + TP_SALT_SIZE, 8, 4, true},
	[TP_AES128_CBC] = {16, 16, 16, false},
	[TP_AES192_CBC] = {24, 16, 16, false},
	[TP_AES256_CBC] = {32, 16, 16, false},
	[TP_3DES_CBC] = {24, 8, 8, false},
};

const struct tp_integrity_facts tp_integrities[TP_INTEGRITIES] = {
	[TP_SHA256] = {32, 16}, [TP_SHA384] = {48, 24}, [TP_SHA512] = {64, 32},
	[TP_SHA1] = {20, 12},   [TP_MD5] = {16, 12},
};

const struct tp_choice tp_cipher_words[] = {
	{"aes128-gcm", TP_AES128_GCM}, {"aes192-gcm", TP_AES192_GCM},
	{"aes256-gcm", TP_AES256_GCM}, {"chacha20-poly1305", TP_CHACHA20_POLY1305},
	{"aes128-cbc", TP_AES128_CBC}, {"aes192-cbc", TP_AES192_CBC},
	{"aes256-cbc", TP_AES256_CBC}, {"3des-cbc", TP_3DES_CBC},
	{"des-cbc", TP_DES_CBC},       {0},
};

const struct tp_choice tp_integrity_words[] = {
	{"sha256", TP_SHA256}, {"sha384", TP_SHA384}, {"sha512", TP_SHA512},
	{"sha1", TP_SHA1},     {"md5", TP_MD5},       {0},
};

const struct tp_choice tp_group_words[] = {
	{"curve25519", TP_CURVE25519}, {"ecp256", TP_ECP256},
	{"ecp384", TP_ECP384},         {"ecp521", TP_ECP521},
	{"modp2048", TP_MODP2048},     {"modp3072", TP_MODP3072},
	{"modp4096", TP_MODP4096},     {"modp1536", TP_MODP1536},
	{"modp1024", TP_MODP1024},     {0},
};

unsigned tp_esp_capacity(enum tp_cipher cipher, enum tp_integrity integrity, unsigned room)
{
	const struct tp_cipher_facts *facts = &tp_ciphers[cipher];
	unsigned encrypted = room - ESP_HEADER - facts->iv_size - tp_check_size(cipher, integrity);

	return encrypted - encrypted % facts->block_size - ESP_TRAILER;
}
