#include "peer.h"

#include <err.h>
#include <stdlib.h>

#include <rte_esp.h>
#include <sodium.h>

enum {
	OUTER_HEADERS = RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr),
	FRAGMENT_SIZE = RTE_ETHER_MTU - sizeof(struct rte_ipv4_hdr),
	CHECK_SIZE = crypto_aead_aes256gcm_ABYTES,
	ALIGNMENT = 4,
	TTL = 64,
};

struct __rte_packed esp {
	struct rte_esp_hdr header;
	uint64_t iv;
	uint8_t text[RTE_ETHER_MTU + ALIGNMENT + CHECK_SIZE];
};

struct secrets {
	rte_be32_t key[crypto_aead_aes256gcm_KEYBYTES / sizeof(rte_be32_t)];
	struct __rte_packed {
		rte_be32_t salt;
		uint64_t iv;
	} nonce;
};

static uint32_t *sequences; /* The last that each tunnel sent. */
static uint16_t identifier;

void peer_init(const struct workload *workload)
{
	if (sodium_init() < 0 || !crypto_aead_aes256gcm_is_available())
		errx(EXIT_FAILURE, "tunnels need a processor with AES-NI");
	sequences = calloc(workload->servers.count, sizeof(*sequences));
	if (!sequences)
		errx(EXIT_FAILURE, "no memory for the tunnels");
}

static struct secrets secrets_of(const struct esp *esp)
{
	struct secrets secrets = {.nonce = {esp->header.spi, esp->iv}};

	for (unsigned i = 0; i < RTE_DIM(secrets.key); i++)
		secrets.key[i] = esp->header.spi;
	return secrets;
}

static struct rte_ipv4_hdr *ip_of(const struct rte_mbuf *frame)
{
	return frame_at(frame, RTE_ETHER_HDR_LEN);
}

static unsigned text_size(unsigned packet_size)
{
	return RTE_ALIGN_CEIL(packet_size + sizeof(struct rte_esp_tail), ALIGNMENT);
}

static unsigned esp_size(unsigned packet_size)
{
	return offsetof(struct esp, text) + text_size(packet_size) + CHECK_SIZE;
}

unsigned peer_fragments(unsigned clear_length)
{
	return esp_size(clear_length - RTE_ETHER_HDR_LEN) > FRAGMENT_SIZE ? PEER_MOST_FRAGMENTS : 1;
}

static void seal(struct esp *esp, const struct rte_ipv4_hdr *packet, unsigned packet_size)
{
	unsigned size = text_size(packet_size);
	uint8_t padding = size - packet_size - sizeof(struct rte_esp_tail);
	struct secrets secrets = secrets_of(esp);

	memcpy(esp->text, packet, packet_size);
	for (unsigned i = 0; i < padding; i++)
		esp->text[packet_size + i] = i + 1;
	esp->text[size - 2] = padding;
	esp->text[size - 1] = IPPROTO_IPIP;
	crypto_aead_aes256gcm_encrypt(esp->text, NULL, esp->text, size, (const void *)esp,
				      sizeof(esp->header), NULL, (const void *)&secrets.nonce,
				      (const void *)secrets.key);
}

void peer_seal(const struct workload *workload, const struct peers *peers,
	       const struct rte_mbuf *clear, struct rte_mbuf **sealed)
{
	const struct rte_ipv4_hdr *inner = ip_of(clear);
	uint32_t tunnel = rte_be_to_cpu_32(inner->src_addr) - workload->servers.first;
	unsigned packet_size = rte_be_to_cpu_16(inner->total_length), size = esp_size(packet_size);
	struct esp esp;

	esp.iv = ++sequences[tunnel];
	esp.header.spi = rte_cpu_to_be_32(peers->first_spi + 2 * tunnel + 1);
	esp.header.seq = rte_cpu_to_be_32(sequences[tunnel]);
	seal(&esp, inner, packet_size);
	identifier++;
	for (unsigned done = 0; done < size; done += FRAGMENT_SIZE) {
		unsigned part = RTE_MIN(size - done, (unsigned)FRAGMENT_SIZE);
		unsigned more = done + part < size ? RTE_IPV4_HDR_MF_FLAG : 0;
		struct rte_mbuf *frame = *sealed++;
		struct rte_ipv4_hdr *outer = ip_of(frame);

		frame->pkt_len = frame->data_len = OUTER_HEADERS + part;
		memcpy(frame_at(frame, 0), frame_at(clear, 0), RTE_ETHER_HDR_LEN);
		*outer = (struct rte_ipv4_hdr){
			.version_ihl = RTE_IPV4_VHL_DEF,
			.total_length = rte_cpu_to_be_16(sizeof(*outer) + part),
			.packet_id = rte_cpu_to_be_16(identifier),
			.fragment_offset =
				rte_cpu_to_be_16(more | done / RTE_IPV4_HDR_OFFSET_UNITS),
			.time_to_live = TTL,
			.next_proto_id = IPPROTO_ESP,
			.src_addr = rte_cpu_to_be_32(peers->first_address + tunnel),
			.dst_addr = rte_cpu_to_be_32(peers->device_address),
		};
		outer->hdr_checksum = rte_ipv4_cksum(outer);
		memcpy(outer + 1, (const uint8_t *)&esp + done, part);
	}
}

/* Returns the size of the ESP, or 0 unless the fragments are those of one packet, in order. */
static unsigned gather(struct esp *esp, struct rte_mbuf *const *fragments, unsigned count)
{
	unsigned size = 0;

	for (unsigned i = 0; i < count; i++) {
		const struct rte_ipv4_hdr *ip = ip_of(fragments[i]);
		unsigned part = rte_be_to_cpu_16(ip->total_length) - sizeof(*ip);
		unsigned more = i + 1 < count ? RTE_IPV4_HDR_MF_FLAG : 0;

		if (ip->next_proto_id != IPPROTO_ESP || rte_ipv4_cksum(ip) != 0 ||
		    ip->packet_id != ip_of(fragments[0])->packet_id ||
		    rte_be_to_cpu_16(ip->fragment_offset) !=
			    (more | size / RTE_IPV4_HDR_OFFSET_UNITS))
			return 0;
		if (part > FRAGMENT_SIZE || size + part > sizeof(*esp) ||
		    OUTER_HEADERS + part > fragments[i]->data_len)
			return 0;
		memcpy((uint8_t *)esp + size, ip + 1, part);
		size += part;
	}
	return size;
}

bool peer_open(const struct workload *workload, const struct peers *peers,
	       struct rte_mbuf *const *sealed, unsigned count, struct rte_mbuf *clear)
{
	const struct rte_ipv4_hdr *outer = ip_of(sealed[0]), *inner = ip_of(clear);
	uint32_t tunnel = rte_be_to_cpu_32(outer->dst_addr) - peers->first_address;
	uint8_t *text = frame_at(clear, RTE_ETHER_HDR_LEN);
	struct esp esp;
	unsigned size = gather(&esp, sealed, count);

	if (size < esp_size(sizeof(*inner)) ||
	    rte_be_to_cpu_32(outer->src_addr) != peers->device_address ||
	    rte_be_to_cpu_32(esp.header.spi) != peers->first_spi + 2 * tunnel)
		return false;

	struct secrets secrets = secrets_of(&esp);
	unsigned long long length;

	if (crypto_aead_aes256gcm_decrypt(text, &length, NULL, esp.text,
					  size - offsetof(struct esp, text), (const void *)&esp,
					  sizeof(esp.header), (const void *)&secrets.nonce,
					  (const void *)secrets.key) != 0)
		return false;

	unsigned packet_size = rte_be_to_cpu_16(inner->total_length);

	memcpy(frame_at(clear, 0), frame_at(sealed[0], 0), RTE_ETHER_HDR_LEN);
	clear->pkt_len = clear->data_len = RTE_ETHER_HDR_LEN + packet_size;
	return packet_size + text[length - 2] + sizeof(struct rte_esp_tail) == length &&
	       text[length - 1] == IPPROTO_IPIP &&
	       rte_be_to_cpu_32(inner->dst_addr) == workload->servers.first + tunnel;
}
