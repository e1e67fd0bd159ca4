/* A tunnel's SAs as they travel to another member. Version 1 is a series of these records:
 *
 *   tag of the tunnel's name   4 bytes
 *   count of SAs               2
 *   whether from the master    1
 *   for each: size of the rest 2, and its terms
 *
 * A record has all of the tunnel's SAs, the oldest first. A reader skips what follows the terms
 * that it knows. */
#pragma once

#include "sync/codec.h"
#include "vpn/terms.h"

struct tp_tunnel_record {
	uint32_t tag;
	uint16_t sa_count;
	uint8_t is_masters;
};

/* More than an SA with these terms takes. */
static inline size_t tp_sa_record_room(const struct tp_sa_terms *terms)
{
	return 2 * tp_terms_size(terms->selector_count);
}

void tp_code_tunnel_record(struct tp_codec *codec, struct tp_tunnel_record *record);
void tp_sa_record_write(struct tp_codec *codec, const struct tp_sa_terms *terms);
/* NULL, and the codec has failed, if it is damaged. */
struct tp_sa_terms *tp_sa_record_read(struct tp_codec *codec);
