#include "net/stations.h"

#include "base/heap.h"

#include <stdlib.h>

struct tp_stations *tp_stations_create(const struct tp_hash_secret *secret)
{
	struct tp_stations *stations = tp_allocate(1, sizeof(*stations));

	stations->secret = *secret;
	rte_spinlock_init(&stations->lock);
	return tp_stations_retain(stations);
}

struct tp_stations *tp_stations_retain(struct tp_stations *stations)
{
	stations->references++;
	return stations;
}

void tp_stations_release(struct tp_stations *stations)
{
	if (--stations->references == 0)
		free(stations);
}

/* Places are never freed, so a station lies before the first free one. */
static struct tp_station *place_for(struct tp_stations *stations, uint64_t key, uint64_t now_ms)
{
	struct tp_station *first = tp_stations_choices(stations, key), *oldest = first;

	for (struct tp_station *station = first; station < first + TP_STATION_CHOICES; station++) {
		if (station->key == key || station->key == 0)
			return station;
		if (tp_station_silence_s(station, now_ms) >= tp_station_silence_s(oldest, now_ms))
			oldest = station;
	}
	return oldest;
}

void tp_stations_learn(struct tp_stations *stations, uint64_t key, unsigned interface,
		       uint64_t now_ms)
{
	if (tp_stations_confirm(stations, key, interface, now_ms))
		return;
	rte_spinlock_lock(&stations->lock);

	struct tp_station *station = place_for(stations, key, now_ms);

	if (station->key != key)
		tp_store(station->key, 0);
	tp_store(station->seen_s, (uint32_t)(now_ms / 1000));
	tp_publish(station->interface, (uint16_t)interface);
	tp_publish(station->key, key);
	rte_spinlock_unlock(&stations->lock);
}
