#include "sync/beacon.h"

#include "sync/codec.h"

#include <sodium.h>

enum {
	VERSION = 1,
	HEADER_SIZE = 4,
	NONCE_SIZE = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES,
	CLEAR_SIZE = HEADER_SIZE + NONCE_SIZE,
	LARGEST_CONTENTS = 512, /* A later release may add to the end. */
	RECENT_BEATS = 256,
};

struct contents {
	struct tp_stamp stamp, echoes[2];
	struct tp_ballot ballot;
};

static void code_stamp(struct tp_codec *codec, struct tp_stamp *stamp)
{
	TP_CODE(codec, stamp->life);
	TP_CODE(codec, stamp->count);
}

static void code_contents(struct tp_codec *codec, struct contents *contents)
{
	struct tp_ballot *ballot = &contents->ballot;

	code_stamp(codec, &contents->stamp);
	code_stamp(codec, &contents->echoes[0]);
	code_stamp(codec, &contents->echoes[1]);
	TP_CODE(codec, ballot->term);
	TP_CODE(codec, ballot->dead_ms);
	TP_CODE(codec, ballot->stance);
	TP_CODE(codec, ballot->table);
	TP_CODE(codec, ballot->cause);
	TP_CODE(codec, ballot->priority);
	TP_CODE(codec, ballot->faults);
	TP_CODE(codec, ballot->successor);
	TP_CODE(codec, ballot->wants_role);
	TP_CODE(codec, ballot->is_stopping);
	TP_CODE(codec, ballot->has_ended);
	tp_code_require(codec, ballot->stance < TP_STANCES && ballot->table < TP_TABLE_STATES);
	/* A later release may know more causes. */
	if (ballot->cause >= TP_CAUSES)
		ballot->cause = TP_CAUSE_PLANNED;
}

void tp_beacon_start(struct tp_beacon *beacon, const struct tp_cluster_key *key, unsigned own_id,
		     unsigned peer_id)
{
	*beacon = (struct tp_beacon){.own_id = (uint8_t)own_id, .peer_id = (uint8_t)peer_id};
	crypto_kdf_derive_from_key(beacon->key.bytes, sizeof(beacon->key.bytes), VERSION,
				   "beacons_", key->bytes);
	randombytes_buf(&beacon->own.life, sizeof(beacon->own.life));
}

void tp_beacon_clear(struct tp_beacon *beacon)
{
	sodium_memzero(&beacon->key, sizeof(beacon->key));
}

void tp_beacon_seal(struct tp_beacon *beacon, const struct tp_ballot *ballot,
		    struct tp_sealed_ballot sealed[TP_CLUSTER_PATHS])
{
	struct contents contents = {
		{beacon->own.life, ballot->has_ended ? UINT64_MAX : ++beacon->own.count},
		{beacon->peer, beacon->stranger},
		*ballot,
	};
	uint8_t plain[sizeof(contents)];
	struct tp_codec codec = tp_codec_to_write(plain, sizeof(plain));

	_Static_assert(CLEAR_SIZE + sizeof(plain) + crypto_aead_xchacha20poly1305_ietf_ABYTES <=
			       sizeof(sealed->bytes),
		       "a heartbeat fits");
	code_contents(&codec, &contents);
	for (unsigned path = 0; path < TP_CLUSTER_PATHS; path++) {
		uint8_t *bytes = sealed[path].bytes;
		unsigned long long size;

		memcpy(bytes, (uint8_t[]){VERSION, beacon->own_id, beacon->peer_id, (uint8_t)path},
		       HEADER_SIZE);
		randombytes_buf(bytes + HEADER_SIZE, NONCE_SIZE);
		crypto_aead_xchacha20poly1305_ietf_encrypt(
			bytes + CLEAR_SIZE, &size, plain, (size_t)(codec.at - plain), bytes,
			HEADER_SIZE, NULL, bytes + HEADER_SIZE, beacon->key.bytes);
		sealed[path].size = CLEAR_SIZE + size;
	}
}

static bool unseal(const struct tp_beacon *beacon, unsigned path, struct tp_bytes datagram,
		   struct contents *contents)
{
	const uint8_t header[HEADER_SIZE] = {VERSION, beacon->peer_id, beacon->own_id,
					     (uint8_t)path};
	uint8_t plain[LARGEST_CONTENTS];
	unsigned long long size;

	if (datagram.size < CLEAR_SIZE || datagram.size > sizeof(plain) ||
	    memcmp(datagram.data, header, HEADER_SIZE) != 0 ||
	    crypto_aead_xchacha20poly1305_ietf_decrypt(
		    plain, &size, NULL, datagram.data + CLEAR_SIZE, datagram.size - CLEAR_SIZE,
		    header, HEADER_SIZE, datagram.data + HEADER_SIZE, beacon->key.bytes) != 0)
		return false;

	struct tp_codec codec = tp_codec_to_read(plain, size);

	code_contents(&codec, contents);
	return !codec.has_failed;
}

static bool is_proof_of_life(const struct tp_beacon *beacon, struct tp_stamp echo)
{
	return echo.life == beacon->own.life && echo.count > beacon->own_count_at_meeting &&
	       beacon->own.count - echo.count < RECENT_BEATS;
}

enum tp_hearing tp_beacon_open(struct tp_beacon *beacon, unsigned path, struct tp_bytes datagram,
			       struct tp_ballot *ballot)
{
	struct contents contents = {0};

	if (!unseal(beacon, path, datagram, &contents))
		return TP_HEARD_REFUSED;
	if (contents.stamp.life != beacon->peer.life) {
		if (!is_proof_of_life(beacon, contents.echoes[0]) &&
		    !is_proof_of_life(beacon, contents.echoes[1])) {
			beacon->stranger = contents.stamp;
			return TP_HEARD_STRANGER;
		}
		beacon->peer = (struct tp_stamp){contents.stamp.life, 0};
		beacon->own_count_at_meeting = beacon->own.count;
		memset(beacon->counts, 0, sizeof(beacon->counts));
	}
	if (contents.stamp.count <= beacon->counts[path])
		return TP_HEARD_REFUSED;
	beacon->counts[path] = contents.stamp.count;
	if (contents.stamp.count <= beacon->peer.count)
		return TP_HEARD_AGAIN;
	beacon->peer.count = contents.stamp.count;
	*ballot = contents.ballot;
	return TP_HEARD_NEWS;
}
