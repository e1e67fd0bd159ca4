/* Bounds each client's requests: 400 at once, and then 100 a second.
 *
 * Ownership: the loop. A keyed hash picks the cell, and keys that meet in one share their
 * allowance. */
#pragma once

#include <sodium.h>
#include <stdbool.h>

struct tp_pace {
	unsigned char key[crypto_shorthash_KEYBYTES];
	uint64_t paid_until_ms[4096];
};

void tp_pace_init(struct tp_pace *pace);
bool tp_pace_admits(struct tp_pace *pace, const char *client, uint64_t now_ms);
