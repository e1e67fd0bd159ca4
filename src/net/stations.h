/* The MAC addresses that one bridge has seen, and on which member.
 *
 * Ownership: slow cores learn, under a lock. Any core reads without one, and may stamp a station.
 * The table never refuses: where a station's few places are taken, the one that has been silent
 * longest makes room. So a flood of addresses displaces itself before any that is in use. */
#pragma once

#include "base/atomic.h"
#include "base/hash.h"
#include "proto/wire.h"

#include <rte_spinlock.h>

enum {
	TP_STATION_PLACES = 1 << 14,
	TP_STATION_CHOICES = 8,
};

struct tp_station {
	uint64_t key; /* 0 if the place is free. */
	uint32_t seen_s;
	uint16_t interface;
};

struct tp_stations {
	struct tp_hash_secret secret;
	rte_spinlock_t lock;
	unsigned references; /* Housekeeping's: one for each snapshot. */
	struct tp_station places[TP_STATION_PLACES + TP_STATION_CHOICES - 1];
};

struct tp_sighting {
	struct tp_station *station; /* NULL if there is none. */
	uint16_t interface;
};

struct tp_stations *tp_stations_create(const struct tp_hash_secret *secret);
struct tp_stations *tp_stations_retain(struct tp_stations *stations);
void tp_stations_release(struct tp_stations *stations);

void tp_stations_learn(struct tp_stations *stations, uint64_t key, unsigned interface,
		       uint64_t now_ms);

static inline uint64_t tp_station_key(struct tp_mac mac, unsigned vlan)
{
	return tp_mac_word(mac) | (uint64_t)vlan << 48 | UINT64_C(1) << 63;
}

static inline struct tp_mac tp_station_mac(uint64_t key)
{
	struct tp_mac mac;

	memcpy(&mac, &key, sizeof(mac));
	return mac;
}

static inline unsigned tp_station_vlan(uint64_t key)
{
	return key >> 48 & RTE_ETHER_MAX_VLAN_ID;
}

static inline struct tp_station *tp_stations_choices(struct tp_stations *stations, uint64_t key)
{
	const struct tp_hash_secret *secret = &stations->secret;

	return &stations->places[tp_hash_pick(
		tp_hash_finish(secret, tp_hash_term(secret, 0, key, 0)), TP_STATION_PLACES)];
}

/* The second look at the key shows that the place was not given away meanwhile. */
static inline struct tp_sighting tp_stations_find(struct tp_stations *stations, uint64_t key)
{
	struct tp_station *first = tp_stations_choices(stations, key);

	for (struct tp_station *station = first; station < first + TP_STATION_CHOICES; station++) {
		if (tp_observe(station->key) != key)
			continue;

		uint16_t interface = tp_observe(station->interface);

		return (struct tp_sighting){tp_load(station->key) == key ? station : NULL,
					    interface};
	}
	return (struct tp_sighting){0};
}

/* Another core's clock may be a little ahead. */
static inline uint32_t tp_station_silence_s(const struct tp_station *station, uint64_t now_ms)
{
	return (uint32_t)RTE_MAX((int32_t)((uint32_t)(now_ms / 1000) - tp_load(station->seen_s)),
				 0);
}

/* Stamps a station that has been seen where it is known to be. False means that it is news. */
static inline bool tp_stations_confirm(struct tp_stations *stations, uint64_t key,
				       unsigned interface, uint64_t now_ms)
{
	struct tp_sighting sighting = tp_stations_find(stations, key);

	if (!sighting.station || sighting.interface != interface)
		return false;
	if (tp_station_silence_s(sighting.station, now_ms) > 0)
		tp_store(sighting.station->seen_s, (uint32_t)(now_ms / 1000));
	return true;
}
