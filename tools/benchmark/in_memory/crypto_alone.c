/* What DPDK's first crypto device does on one core with nothing else to do: AES-256-GCM as ESP
 * uses it, with one key, in place, on one burst that stays in the cache.
 *
 *     crypto-alone DPDK-OPTION... -- BYTES MILLISECONDS
 *
 * It encrypts and decrypts the burst in turn, so every check value is verified, and prints the
 * packets a second of each as JSON. */

/* The only call that makes a pool of sessions is experimental until DPDK 23.11. */
#define ALLOW_EXPERIMENTAL_API

#include <err.h>
#include <stdlib.h>

#include <rte_cryptodev.h>
#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_errno.h>

enum {
	DEVICE = 0,
	QUEUE = 0,
	BURST = 32, /* As in DPDK's own dpdk-test-crypto-perf. */
	KEY_SIZE = 32,
	NONCE_SIZE = 12,
	AAD_SIZE = 8,
	CHECK_SIZE = 16,
	NONCE_OFFSET = sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op),
};

struct direction {
	struct rte_crypto_op *ops[BURST];
	uint64_t cycles;
};

static void require(bool success, const char *action)
{
	if (!success)
		errx(EXIT_FAILURE, "cannot %s", action);
}

static void start_device(void)
{
	struct rte_cryptodev_config config = {.socket_id = SOCKET_ID_ANY, .nb_queue_pairs = 1};
	const struct rte_cryptodev_qp_conf queue = {.nb_descriptors = 2 * BURST};

	require(rte_cryptodev_count() > 0 && rte_cryptodev_configure(DEVICE, &config) == 0 &&
			rte_cryptodev_queue_pair_setup(DEVICE, QUEUE, &queue, SOCKET_ID_ANY) == 0 &&
			rte_cryptodev_start(DEVICE) == 0,
		"start the crypto device");
}

static void make_packets(struct rte_mbuf *packets[BURST], unsigned size)
{
	struct rte_mempool *pool = rte_pktmbuf_pool_create(
		"packets", BURST, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY);

	require(pool && rte_pktmbuf_alloc_bulk(pool, packets, BURST) == 0, "allocate packets");
	for (unsigned i = 0; i < BURST; i++)
		require(rte_pktmbuf_append(packets[i], size + CHECK_SIZE), "fit that many bytes");
}

static void *make_session(const char *name, enum rte_crypto_aead_operation operation)
{
	static const uint8_t key[KEY_SIZE] = {1};
	struct rte_crypto_sym_xform transform = {
		.type = RTE_CRYPTO_SYM_XFORM_AEAD,
		.aead.op = operation,
		.aead.algo = RTE_CRYPTO_AEAD_AES_GCM,
		.aead.key = {key, sizeof(key)},
		.aead.iv = {NONCE_OFFSET, NONCE_SIZE},
		.aead.digest_length = CHECK_SIZE,
		.aead.aad_length = AAD_SIZE,
	};
	struct rte_mempool *pool = rte_cryptodev_sym_session_pool_create(
		name, 1, rte_cryptodev_sym_get_private_session_size(DEVICE), 0, 0, SOCKET_ID_ANY);
	void *session = pool ? rte_cryptodev_sym_session_create(DEVICE, &transform, pool) : NULL;

	require(session, "make a session");
	return session;
}

static void make_ops(struct direction *direction, struct rte_mempool *pool, void *session,
		     struct rte_mbuf *packets[BURST], unsigned size)
{
	static uint8_t aad[AAD_SIZE];

	require(pool && rte_crypto_op_bulk_alloc(pool, RTE_CRYPTO_OP_TYPE_SYMMETRIC, direction->ops,
						 BURST) == BURST,
		"allocate operations");
	for (unsigned i = 0; i < BURST; i++) {
		struct rte_crypto_op *op = direction->ops[i];

		rte_crypto_op_attach_sym_session(op, session);
		memset(rte_crypto_op_ctod_offset(op, void *, NONCE_OFFSET), (int)i, NONCE_SIZE);
		op->sym->m_src = packets[i];
		op->sym->aead.data.length = size;
		op->sym->aead.aad.data = aad;
		op->sym->aead.digest.data = rte_pktmbuf_mtod_offset(packets[i], uint8_t *, size);
	}
}

static void run_burst(struct direction *direction)
{
	struct rte_crypto_op *done[BURST];

	for (unsigned i = 0; i < BURST; i++)
		direction->ops[i]->status = RTE_CRYPTO_OP_STATUS_NOT_PROCESSED;

	uint64_t start = rte_rdtsc();

	require(rte_cryptodev_enqueue_burst(DEVICE, QUEUE, direction->ops, BURST) == BURST,
		"enqueue a burst");
	for (unsigned count = 0; count < BURST;)
		count += rte_cryptodev_dequeue_burst(DEVICE, QUEUE, done + count, BURST - count);
	direction->cycles += rte_rdtsc() - start;
	for (unsigned i = 0; i < BURST; i++)
		require(done[i]->status == RTE_CRYPTO_OP_STATUS_SUCCESS, "process a packet");
}

static void measure(unsigned size, uint64_t cycles)
{
	struct rte_mempool *ops =
		rte_crypto_op_pool_create("operations", RTE_CRYPTO_OP_TYPE_SYMMETRIC, 2 * BURST, 0,
					  NONCE_SIZE, SOCKET_ID_ANY);
	struct direction encrypting = {0}, decrypting = {0};
	struct rte_mbuf *packets[BURST];
	uint64_t count = 0;

	make_packets(packets, size);
	make_ops(&encrypting, ops, make_session("out", RTE_CRYPTO_AEAD_OP_ENCRYPT), packets, size);
	make_ops(&decrypting, ops, make_session("in", RTE_CRYPTO_AEAD_OP_DECRYPT), packets, size);
	do {
		run_burst(&encrypting);
		run_burst(&decrypting);
		count += BURST;
	} while (encrypting.cycles + decrypting.cycles < cycles);

	double scaled = (double)count * (double)rte_get_tsc_hz();

	printf("{\"encrypting\": %f, \"decrypting\": %f}\n", scaled / (double)encrypting.cycles,
	       scaled / (double)decrypting.cycles);
}

int main(int argc, char **argv)
{
	rte_openlog_stream(stderr);

	int used = rte_eal_init(argc, argv);

	if (used < 0)
		errx(EXIT_FAILURE, "DPDK did not start: %s", rte_strerror(rte_errno));
	if (argc - used != 3)
		errx(2, "needs a size and a time; run it through tools/bench");
	start_device();
	measure(strtoul(argv[used + 1], NULL, 10),
		strtoul(argv[used + 2], NULL, 10) * rte_get_tsc_hz() / MS_PER_S);
	return EXIT_SUCCESS;
}
