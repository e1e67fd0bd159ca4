/* The only call that makes a pool of sessions is experimental until DPDK 23.11. */
#define ALLOW_EXPERIMENTAL_API

#include "vpn/crypto.h"

#include "base/heap.h"
#include "base/limits.h"
#include "runtime/objects.h"

#include <stdlib.h>

#include <rte_bus_vdev.h>

enum {
	FIRST_POOL = 64, /* Each further one is twice as large, up to the next. */
	LARGEST_POOL = 4096,
	NONCE_SIZE = 12,
	SHORT_AAD = 8, /* The SPI and the sequence number. */
	LONG_AAD = 12,
};

struct tp_crypto {
	char *name;
	uint8_t device;
	struct rte_mempool **pools;
	size_t pool_count, pool_capacity;
};

static bool start(const struct tp_crypto *crypto, unsigned queue_count)
{
	struct rte_cryptodev_config config = {SOCKET_ID_ANY, (uint16_t)queue_count, 0};
	const struct rte_cryptodev_qp_conf queue = {.nb_descriptors = 2 * TP_CRYPTO_BURST};
	bool is_ready = rte_cryptodev_configure(crypto->device, &config) == 0;

	for (unsigned i = 0; is_ready && i < queue_count; i++)
		is_ready = rte_cryptodev_queue_pair_setup(crypto->device, (uint16_t)i, &queue,
							  SOCKET_ID_ANY) == 0;
	return is_ready && rte_cryptodev_start(crypto->device) == 0;
}

struct tp_crypto *tp_crypto_create(unsigned queue_count, struct tp_error *error)
{
	struct tp_crypto *crypto = tp_allocate(1, sizeof(*crypto));
	char *arguments = tp_format("max_nb_queue_pairs=%d", TP_MAX_CORES);

	crypto->name = tp_format("crypto_aesni_mb_%s", tp_object_name().text);

	bool exists = rte_vdev_init(crypto->name, arguments) == 0;

	free(arguments);
	if (!exists) {
		tp_fail(error, "tunnels need DPDK's driver crypto_aesni_mb, which did not start; "
			       "Debian has it in librte-crypto-ipsec-mb23");
		free(crypto->name);
		free(crypto);
		return NULL;
	}
	crypto->device = (uint8_t)rte_cryptodev_get_dev_id(crypto->name);
	if (start(crypto, queue_count))
		return crypto;
	tp_fail(error, "no memory for the crypto device of tunnels");
	tp_crypto_destroy(crypto);
	return NULL;
}

void tp_crypto_destroy(struct tp_crypto *crypto)
{
	if (!crypto)
		return;
	if (rte_cryptodev_queue_pair_count(crypto->device) > 0)
		rte_cryptodev_stop(crypto->device);
	rte_vdev_uninit(crypto->name);
	for (size_t i = 0; i < crypto->pool_count; i++)
		rte_mempool_free(crypto->pools[i]);
	free(crypto->pools);
	free(crypto->name);
	free(crypto);
}

void tp_crypto_queue_init(const struct tp_crypto *crypto, unsigned index,
			  struct tp_crypto_queue *queue)
{
	*queue = (struct tp_crypto_queue){
		.device = crypto->device,
		.index = (uint16_t)index,
		.session_size = RTE_CACHE_LINE_SIZE + /* DPDK's header. */
				rte_cryptodev_sym_get_private_session_size(crypto->device),
	};
}

static struct rte_crypto_sym_xform aead_of(const struct tp_sa_terms *terms)
{
	return (struct rte_crypto_sym_xform){
		.type = RTE_CRYPTO_SYM_XFORM_AEAD,
		.aead.op = terms->direction == TP_OUTBOUND ? RTE_CRYPTO_AEAD_OP_ENCRYPT
							   : RTE_CRYPTO_AEAD_OP_DECRYPT,
		.aead.algo = terms->cipher == TP_CHACHA20_POLY1305
				     ? RTE_CRYPTO_AEAD_CHACHA20_POLY1305
				     : RTE_CRYPTO_AEAD_AES_GCM,
		.aead.key = {terms->key, tp_ciphers[terms->cipher].key_size - TP_SALT_SIZE},
		.aead.iv = {offsetof(struct tp_crypto_job, iv), NONCE_SIZE},
		.aead.digest_length = (uint16_t)tp_check_size(terms->cipher, terms->integrity),
		.aead.aad_length = terms->has_extended_sequence ? LONG_AAD : SHORT_AAD,
	};
}

static struct rte_crypto_sym_xform cipher_of(const struct tp_sa_terms *terms)
{
	const struct tp_cipher_facts *facts = &tp_ciphers[terms->cipher];

	return (struct rte_crypto_sym_xform){
		.type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.cipher.op = terms->direction == TP_OUTBOUND ? RTE_CRYPTO_CIPHER_OP_ENCRYPT
							     : RTE_CRYPTO_CIPHER_OP_DECRYPT,
		.cipher.algo = terms->cipher == TP_3DES_CBC ? RTE_CRYPTO_CIPHER_3DES_CBC
							    : RTE_CRYPTO_CIPHER_AES_CBC,
		.cipher.key = {terms->key, facts->key_size},
		.cipher.iv = {offsetof(struct tp_crypto_job, iv), facts->iv_size},
	};
}

static struct rte_crypto_sym_xform integrity_of(const struct tp_sa_terms *terms)
{
	static const enum rte_crypto_auth_algorithm algorithms[TP_INTEGRITIES] = {
		[TP_SHA256] = RTE_CRYPTO_AUTH_SHA256_HMAC,
		[TP_SHA384] = RTE_CRYPTO_AUTH_SHA384_HMAC,
		[TP_SHA512] = RTE_CRYPTO_AUTH_SHA512_HMAC,
		[TP_SHA1] = RTE_CRYPTO_AUTH_SHA1_HMAC,
		[TP_MD5] = RTE_CRYPTO_AUTH_MD5_HMAC,
	};
	const struct tp_integrity_facts *facts = &tp_integrities[terms->integrity];

	return (struct rte_crypto_sym_xform){
		.type = RTE_CRYPTO_SYM_XFORM_AUTH,
		.auth.op = terms->direction == TP_OUTBOUND ? RTE_CRYPTO_AUTH_OP_GENERATE
							   : RTE_CRYPTO_AUTH_OP_VERIFY,
		.auth.algo = algorithms[terms->integrity],
		.auth.key = {terms->integrity_key, facts->key_size},
		.auth.digest_length = facts->check_size,
	};
}

void tp_transforms_of(const struct tp_sa_terms *terms, struct tp_transforms *transforms)
{
	bool is_outbound = terms->direction == TP_OUTBOUND;

	if (tp_ciphers[terms->cipher].authenticates) {
		transforms->chain[0] = aead_of(terms);
		return;
	}
	transforms->chain[0] = is_outbound ? cipher_of(terms) : integrity_of(terms);
	transforms->chain[1] = is_outbound ? integrity_of(terms) : cipher_of(terms);
	transforms->chain[0].next = &transforms->chain[1];
}

static struct rte_mempool *pool_with_room(struct tp_crypto *crypto)
{
	for (size_t i = crypto->pool_count; i-- > 0;)
		if (!rte_mempool_empty(crypto->pools[i]))
			return crypto->pools[i];

	unsigned size = crypto->pool_count > 0 ? 2 * crypto->pools[crypto->pool_count - 1]->size
					       : FIRST_POOL;
	struct rte_mempool *pool = rte_cryptodev_sym_session_pool_create(
		tp_object_name().text, RTE_MIN(size, (unsigned)LARGEST_POOL),
		rte_cryptodev_sym_get_private_session_size(crypto->device), 0, 0, SOCKET_ID_ANY);

	if (pool) {
		crypto->pools = tp_grow(crypto->pools, &crypto->pool_capacity,
					crypto->pool_count + 1, sizeof(void *));
		crypto->pools[crypto->pool_count++] = pool;
	}
	return pool;
}

void *tp_crypto_session_create(struct tp_crypto *crypto, struct tp_transforms *transforms)
{
	struct rte_mempool *pool = pool_with_room(crypto);

	return pool ? rte_cryptodev_sym_session_create(crypto->device, transforms->chain, pool)
		    : NULL;
}

void tp_crypto_session_free(const struct tp_crypto *crypto, void *session)
{
	if (session)
		rte_cryptodev_sym_session_free(crypto->device, session);
}
