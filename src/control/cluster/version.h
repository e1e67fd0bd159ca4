/* How members tell which of two states is the newer.
 *
 * A stamp is a hybrid logical clock: milliseconds of wall time, raised where needed to lie above
 * the stamp that it follows, and below them the identifier of the member that made it. So a change
 * always outranks the state that it was made on, whatever the clocks say, and two members never
 * make the same stamp. Wall time only decides between changes that were made apart.
 *
 * A negative stamp marks a beginning that owes nothing to the peer. It loses to every change, and
 * of two beginnings the older wins. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum {
	TP_STAMP_MEMBERS = 16
};

static inline json_int_t tp_stamp_after(json_int_t previous, unsigned member)
{
	json_int_t least_ms = llabs(previous) / TP_STAMP_MEMBERS + 1;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);

	json_int_t now_ms = (json_int_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;

	return (now_ms > least_ms ? now_ms : least_ms) * TP_STAMP_MEMBERS + member;
}

static inline unsigned tp_stamp_member(json_int_t stamp)
{
	return (unsigned)(llabs(stamp) % TP_STAMP_MEMBERS);
}

/* Reads 0 for what is no number, or so large that sums could overflow. */
static inline json_int_t tp_stamp_from_json(const json_t *number)
{
	json_int_t stamp = json_integer_value(number), limit = INT64_MAX / 2;

	return stamp >= -limit && stamp <= limit ? stamp : 0;
}

/* Ordered by `major`, and then by `minor`. */
struct tp_version {
	json_int_t major, minor;
};

#define TP_NO_VERSION ((struct tp_version){-(INT64_MAX / 2), 0})

static inline bool tp_version_is_newer(struct tp_version a, struct tp_version b)
{
	return a.major != b.major ? a.major > b.major : a.minor > b.minor;
}

static inline json_t *tp_version_to_json(struct tp_version version)
{
	return json_pack("[II]", version.major, version.minor);
}

static inline struct tp_version tp_version_from_json(const json_t *pair)
{
	if (!json_is_array(pair))
		return TP_NO_VERSION;
	return (struct tp_version){tp_stamp_from_json(json_array_get(pair, 0)),
				   tp_stamp_from_json(json_array_get(pair, 1))};
}
