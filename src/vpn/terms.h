/* All that makes up a security association (SA): one direction of a tunnel, under one key. It is
 * plain data, whether it comes from the configuration, from IKE or from another member. */
#pragma once

#include "config/tunnel.h"
#include "turnpike/events.h"

struct tp_traffic_range {
	tp_u128 first, last;
	uint16_t first_port, last_port;
};

struct tp_selector {
	struct tp_traffic_range local, remote;
	uint8_t family;
	uint8_t protocol; /* 0 means any. */
};

struct tp_sa_terms {
	uint32_t spi;
	uint8_t direction, cipher, integrity;
	uint8_t child; /* Which of its tunnel's selectors IKE made it for. */
	bool is_manual, has_extended_sequence;
	uint8_t key[TP_LARGEST_CIPHER_KEY], integrity_key[TP_LARGEST_INTEGRITY_KEY];
	struct tp_address local, peer;
	uint16_t local_port, peer_port; /* Both are 0 unless it is in UDP. */
	uint32_t replay_window;
	uint64_t sequence; /* Numbers up to this one have been used. */
	uint64_t lifetime_ms; /* What is left of it; 0 means for ever. */
	unsigned selector_count;
	struct tp_selector selectors[];
};

static inline size_t tp_terms_size(unsigned selector_count)
{
	return sizeof(struct tp_sa_terms) + selector_count * sizeof(struct tp_selector);
}

/* Zeroed but for `selector_count`. */
struct tp_sa_terms *tp_terms_create(unsigned selector_count);
struct tp_sa_terms *tp_terms_copy(const struct tp_sa_terms *terms);
/* It wipes them. */
void tp_terms_free(struct tp_sa_terms *terms);

/* Whether they differ in no more than `sequence` and `lifetime_ms`. */
bool tp_terms_agree(const struct tp_sa_terms *a, const struct tp_sa_terms *b);
/* One direction of a manual tunnel. NULL if a key cannot be read. */
struct tp_sa_terms *tp_terms_of_manual(const struct tp_tunnel_config *tunnel,
				       enum tp_esp_direction direction, const char *state_dir,
				       struct tp_error *error);

struct tp_selector tp_selector_of(struct tp_selector_config prefixes);
/* Whether it admits every packet of its family. */
bool tp_selector_is_open(const struct tp_selector *selector);
/* Whether a selector admits a packet with these ends. Without `has_ports`, such as for a fragment,
 * only one for all ports can. */
bool tp_terms_admit(const struct tp_sa_terms *terms, const struct tp_endpoints *ends,
		    uint8_t protocol, bool has_ports);
