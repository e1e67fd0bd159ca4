#include "control/console/pace.h"

#include <glib.h>

enum {
	COST_MS = 10,
	BURST = 400,
};

void tp_pace_init(struct tp_pace *pace)
{
	crypto_shorthash_keygen(pace->key);
}

bool tp_pace_admits(struct tp_pace *pace, const char *client, uint64_t now_ms)
{
	uint64_t hash;

	crypto_shorthash((unsigned char *)&hash, (const unsigned char *)client, strlen(client),
			 pace->key);

	uint64_t *cell = &pace->paid_until_ms[hash % G_N_ELEMENTS(pace->paid_until_ms)];
	uint64_t until_ms = MAX(*cell, now_ms) + COST_MS;

	if (until_ms - now_ms > (uint64_t)BURST * COST_MS)
		return false;
	*cell = until_ms;
	return true;
}
