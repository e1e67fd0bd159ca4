#include "vpn/sa.h"

#include "proto/build.h"
#include "proto/parse.h"

#include <rte_esp.h>
#include <rte_malloc.h>

/* Its lengths and checksums are set for each packet. Returns its size. */
static unsigned write_outer_header(const struct tp_sa_terms *terms, uint8_t *header)
{
	enum tp_family family = terms->local.family;
	uint8_t protocol = terms->peer_port != 0 ? IPPROTO_UDP : IPPROTO_ESP;
	uint8_t *source = header + tp_source_offset(family);
	unsigned size = tp_ip_header_size(family);

	if (family == TP_IPV4)
		*(struct rte_ipv4_hdr *)header = (struct rte_ipv4_hdr){
			.version_ihl = RTE_IPV4_VHL_DEF,
			.time_to_live = TP_OWN_TTL,
			.next_proto_id = protocol,
		};
	else
		*(struct rte_ipv6_hdr *)header = (struct rte_ipv6_hdr){
			.vtc_flow = RTE_BE32(6 << 28), .proto = protocol, .hop_limits = TP_OWN_TTL};
	tp_address_write(source, terms->local);
	tp_address_write(source + tp_family_bits(family) / 8, terms->peer);
	if (protocol == IPPROTO_ESP)
		return size;
	*(struct rte_udp_hdr *)(header + size) = (struct rte_udp_hdr){
		.src_port = rte_cpu_to_be_16(terms->local_port),
		.dst_port = rte_cpu_to_be_16(terms->peer_port),
	};
	return size + TP_UDP_HEADER;
}

/* For the high bits of extended numbers. With a word to spare, its window refuses nothing that ours
 * admits. */
static uint32_t window_for_library(const struct tp_sa_terms *terms)
{
	return terms->direction == TP_INBOUND && terms->has_extended_sequence
		       ? (tp_replay_word_count(terms->replay_window) - 1) * 64
		       : 0;
}

/* It is told that everything inside is IPv4, as it takes only one family; see esp.h. */
static struct rte_ipsec_sa_prm parameters_of(const struct tp_sa_terms *terms,
					     struct tp_transforms *transforms)
{
	const struct tp_cipher_facts *cipher = &tp_ciphers[terms->cipher];
	bool is_outbound = terms->direction == TP_OUTBOUND;

	return (struct rte_ipsec_sa_prm){
		.flags = is_outbound ? RTE_IPSEC_SAFLAG_SQN_ATOM : 0,
		.ipsec_xform.spi = terms->spi,
		.ipsec_xform.salt = cipher->authenticates
					    ? tp_get32(terms->key + cipher->key_size - TP_SALT_SIZE)
					    : 0,
		.ipsec_xform.options.esn = terms->has_extended_sequence,
		.ipsec_xform.direction = is_outbound ? RTE_SECURITY_IPSEC_SA_DIR_EGRESS
						     : RTE_SECURITY_IPSEC_SA_DIR_INGRESS,
		.ipsec_xform.proto = RTE_SECURITY_IPSEC_SA_PROTO_ESP,
		.ipsec_xform.mode = RTE_SECURITY_IPSEC_SA_MODE_TUNNEL,
		.ipsec_xform.tunnel.type = terms->local.family == TP_IPV4
						   ? RTE_SECURITY_IPSEC_TUNNEL_IPV4
						   : RTE_SECURITY_IPSEC_TUNNEL_IPV6,
		.ipsec_xform.replay_win_sz = window_for_library(terms),
		.ipsec_xform.esn.value = terms->sequence + is_outbound,
		.crypto_xform = transforms->chain,
		.tun.next_proto = IPPROTO_IPIP,
	};
}

static void take_terms(struct tp_sa *sa, const struct tp_sa_terms *terms)
{
	const struct tp_cipher_facts *cipher = &tp_ciphers[terms->cipher];

	sa->terms = tp_terms_copy(terms);
	sa->spi = terms->spi;
	sa->direction = terms->direction;
	sa->local = terms->local.value;
	sa->family = terms->local.family;
	sa->block_size = cipher->block_size;
	sa->least_size =
		(uint8_t)(sizeof(struct rte_esp_hdr) + cipher->iv_size + cipher->block_size +
			  tp_check_size(terms->cipher, terms->integrity));
	sa->authenticates = cipher->authenticates;
	sa->has_extended_sequence = terms->has_extended_sequence;
	for (unsigned i = 0; i < terms->selector_count; i++)
		sa->open_families |= tp_selector_is_open(&terms->selectors[i])
				     << terms->selectors[i].family;
}

struct tp_sa *tp_sa_create(struct tp_crypto *crypto, const struct tp_sa_terms *terms)
{
	_Alignas(8) uint8_t header[TP_IPV6_HEADER + TP_UDP_HEADER];
	struct tp_transforms transforms;

	tp_transforms_of(terms, &transforms);

	struct rte_ipsec_sa_prm parameters = parameters_of(terms, &transforms);

	parameters.tun.hdr = header;
	parameters.tun.hdr_len = (uint8_t)write_outer_header(terms, header);

	int size = rte_ipsec_sa_size(&parameters);
	uint32_t words =
		tp_replay_word_count(terms->direction == TP_INBOUND ? terms->replay_window : 0);
	struct tp_sa *sa =
		size > 0 ? rte_zmalloc(NULL, sizeof(*sa) + size + words * sizeof(uint64_t), 0)
			 : NULL;

	if (!sa)
		return NULL;
	take_terms(sa, terms);
	sa->window = (struct tp_replay_window){terms->sequence, terms->sequence,
					       (uint64_t *)(sa->state + size), terms->replay_window,
					       words - 1};
	sa->header_size = parameters.tun.hdr_len;
	sa->session.sa = (struct rte_ipsec_sa *)sa->state;
	sa->session.crypto.ses = tp_crypto_session_create(crypto, &transforms);
	if (sa->session.crypto.ses && rte_ipsec_sa_init(sa->session.sa, &parameters, size) > 0 &&
	    rte_ipsec_session_prepare(&sa->session) == 0)
		return sa;
	tp_sa_destroy(crypto, sa);
	return NULL;
}

void tp_sa_destroy(const struct tp_crypto *crypto, struct tp_sa *sa)
{
	rte_ipsec_sa_fini(sa->session.sa);
	tp_crypto_session_free(crypto, sa->session.crypto.ses);
	tp_terms_free(sa->terms);
	rte_free(sa);
}

/* An ICMP error counts as part of the flow that it quotes, whoever sends it (RFC 4301, 6.2). */
static TP_RARE bool selects_in_full(const struct tp_sa *sa, struct rte_mbuf *mbuf, uint8_t *network,
				    enum tp_family family)
{
	struct tp_packet packet = {.mbuf = mbuf, .network = network};
	uint32_t size = mbuf->data_len - tp_packet_link_size(&packet);
	struct tp_endpoints ends;

	if (tp_parse(&packet, family, (struct tp_extent){size, size}, 0, true) != TP_PASS)
		return false;
	tp_tuple_to_endpoints(&packet.tuple, &ends);
	return tp_terms_admit(sa->terms, &ends, packet.tuple.key.protocol,
			      tp_has_ports(packet.tuple.key.protocol) &&
				      !(packet.traits & TP_TRAIT_FRAGMENT));
}

bool tp_sa_selects(const struct tp_sa *sa, struct rte_mbuf *mbuf, uint8_t *network,
		   enum tp_family family)
{
	struct tp_endpoints ends = {tp_header_source(network, family),
				    tp_header_destination(network, family), 0, 0};

	return tp_terms_admit(sa->terms, &ends, 0, false) ||
	       selects_in_full(sa, mbuf, network, family);
}
