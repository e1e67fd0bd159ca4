/* The part of the model that describes IPsec tunnels. */
#pragma once

#include "base/address.h"
#include "config/algorithms.h"
#include "config/secret.h"

enum {
	TP_IKE_PORT = 500,
	TP_ENCAPSULATION_PORT = 4500,
	TP_MOST_SELECTORS = 64,
	TP_LARGEST_REPLAY_WINDOW = 1 << 20,
	TP_LEAST_SHARED_KEY = 8, /* Characters. Clouds issue keys as short as that. */
	TP_MOST_CHOICES = 9, /* Of one kind of algorithm. */
};

enum tp_esp_direction {
	TP_INBOUND,
	TP_OUTBOUND,
	TP_ESP_DIRECTIONS,
};

/* The preferred comes first. */
struct tp_algorithm_list {
	uint8_t each[TP_MOST_CHOICES];
	uint8_t count;
};

struct tp_suite_config {
	struct tp_algorithm_list ciphers, integrities;
};

/* Both have one family. */
struct tp_selector_config {
	struct tp_prefix local, remote;
};

struct tp_manual_config {
	struct tp_manual_keys {
		uint32_t spi;
		struct tp_secret_source encryption, integrity;
	} keys[TP_ESP_DIRECTIONS];
	bool is_encapsulated;
};

/* Files are from the state folder, if they are relative. */
struct tp_ike_config {
	unsigned version;
	bool initiates;
	struct tp_secret_source shared_key; /* Not set with a certificate. */
	const char *certificate, *private_key;
	const char **authorities, **revocation_lists;
	size_t authority_count, revocation_list_count;
	bool needs_revocation_status;
	const char *local_id, *peer_id; /* NULL: the address, or the certificate's subject. */
	struct tp_suite_config suite;
	struct tp_algorithm_list groups;
	bool has_forward_secrecy, allows_legacy;
	uint32_t lifetime_s, key_lifetime_s;
	uint32_t dead_peer_s; /* 0 means never to ask. */
};

struct tp_tunnel_config {
	unsigned outer; /* The interface that has `local`. */
	struct tp_address local, peer;
	bool has_peer; /* Otherwise it may be anywhere. */
	struct tp_selector_config *selectors;
	size_t selector_count; /* 0 admits everything. */
	struct tp_suite_config suite; /* A manual tunnel has one of each. */
	bool has_extended_sequence; /* With IKE: if the peer agrees. */
	bool is_legacy; /* It names a legacy algorithm. */
	uint32_t replay_window; /* 0 means none. */
	const struct tp_manual_config *manual; /* One of these two is NULL. */
	const struct tp_ike_config *ike;
	uint64_t digest; /* It changes when any of this does. */
};

/* Reads one of a manual tunnel's keys, which must have `size` bytes. Wipe `key` after use. */
bool tp_read_manual_key(struct tp_secret_source source, const char *state_dir, uint8_t *key,
			size_t size, struct tp_error *error);
