/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "terms.h"

struct algorithm {
	uint16_t number; /* IANA's. */
	uint8_t key_size;
};

static const struct algorithm ciphers[TP_CIPHERS] = {
	[TP_AES128_GCM] = {ENCR_AES_GCM_ICV16, 16 + TP_SALT_SIZE},
	[TP_AES192_GCM] = {ENCR_AES_GCM_ICV16, 24 + TP_SALT_SIZE},
	[TP_AES256_GCM] = {ENCR_AES_GCM_ICV16, 32 + TP_SALT_SIZE},
	[TP_CHACHA20_POLY1305] = {ENCR_CHACHA20_POLY1305, 32 + TP_SALT_SIZE},
	[TP_AES128_CBC] = {ENCR_AES_CBC, 16},
	[TP_AES192_CBC] = {ENCR_AES_CBC, 24},
	[TP_AES256_CBC] = {ENCR_AES_CBC, 32},
	[TP_3DES_CBC] = {ENCR_3DES, 24},
};

static const struct algorithm integrities[TP_INTEGRITIES] = {
	[TP_SHA256] = {AUTH_HMAC_SHA2_256_128, 32}, [TP_SHA384] = {AUTH_HMAC_SHA2_384_192, 48},
	[TP_SHA512] = {AUTH_HMAC_SHA2_512_256, 64}, [TP_SHA1] = {AUTH_HMAC_SHA1_96, 20},
	[TP_MD5] = {AUTH_HMAC_MD5_96, 16},
};

static bool take_key(const struct algorithm *known, size_t count, uint16_t number, chunk_t key,
		     uint8_t *place, uint8_t *copy)
{
	for (size_t i = 0; i < count; i++) {
		if (known[i].number == number && known[i].key_size == key.len) {
			*place = (uint8_t)i;
			memcpy(copy, key.ptr, key.len);
			return true;
		}
	}
	return false;
}

static struct tp_traffic_range range_of(traffic_selector_t *side)
{
	return (struct tp_traffic_range){tp_number_of(side->get_from_address(side)),
					 tp_number_of(side->get_to_address(side)),
					 side->get_from_port(side), side->get_to_port(side)};
}

static void add_selector(struct tp_sa_terms *terms, traffic_selector_t *local,
			 traffic_selector_t *remote)
{
	uint8_t ours = local->get_protocol(local), theirs = remote->get_protocol(remote);

	if (terms->selector_count == TP_MOST_SELECTORS ||
	    local->get_type(local) != remote->get_type(remote) ||
	    (ours != 0 && theirs != 0 && ours != theirs))
		return;
	terms->selectors[terms->selector_count++] = (struct tp_selector){
		.local = range_of(local),
		.remote = range_of(remote),
		.family = local->get_type(local) == TS_IPV4_ADDR_RANGE ? TP_IPV4 : TP_IPV6,
		.protocol = ours ?: theirs,
	};
}

/* IKE agrees on two lists, of which any pair may talk. */
static void add_selectors(struct tp_sa_terms *terms, linked_list_t *locals, linked_list_t *remotes)
{
	enumerator_t *outer = locals->create_enumerator(locals);

	for (traffic_selector_t *local; outer->enumerate(outer, &local);) {
		enumerator_t *inner = remotes->create_enumerator(remotes);

		for (traffic_selector_t *remote; inner->enumerate(inner, &remote);)
			add_selector(terms, local, remote);
		inner->destroy(inner);
	}
	outer->destroy(outer);
}

struct tp_endpoints tp_ends_of_sa(host_t *source, host_t *destination, bool is_inbound,
				  bool is_encapsulated)
{
	host_t *local = is_inbound ? destination : source;
	host_t *peer = is_inbound ? source : destination;
	struct tp_endpoints ends = tp_ends_of(local, peer);

	if (!is_encapsulated)
		ends.source_port = ends.destination_port = 0;
	return ends;
}

bool tp_describe_sa(const kernel_ipsec_sa_id_t *id, const kernel_ipsec_add_sa_t *sa,
		    struct tp_sa_terms *terms)
{
	struct tp_endpoints ends = tp_ends_of_sa(id->src, id->dst, sa->inbound, sa->encap);

	terms->spi = ntohl(id->spi);
	terms->direction = sa->inbound ? TP_INBOUND : TP_OUTBOUND;
	terms->child = (uint8_t)(sa->reqid - 1);
	terms->has_extended_sequence = sa->esn;
	terms->local = ends.source;
	terms->peer = ends.destination;
	terms->local_port = ends.source_port;
	terms->peer_port = ends.destination_port;
	terms->lifetime_ms = sa->lifetime->time.life * 1000;
	add_selectors(terms, sa->inbound ? sa->dst_ts : sa->src_ts,
		      sa->inbound ? sa->src_ts : sa->dst_ts);
	return id->proto == IPPROTO_ESP && sa->mode == MODE_TUNNEL && terms->selector_count > 0 &&
	       take_key(ciphers, TP_CIPHERS, sa->enc_alg, sa->enc_key, &terms->cipher,
			terms->key) &&
	       (encryption_algorithm_is_aead(sa->enc_alg) ||
		take_key(integrities, TP_INTEGRITIES, sa->int_alg, sa->int_key, &terms->integrity,
			 terms->integrity_key));
}
