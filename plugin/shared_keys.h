/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pre-shared keys, each for one connection alone. charon's own store goes by identities and tries
 * every key that matches either end's, which would let one tunnel's peer pass for another's. */
#pragma once

#include <daemon.h>

void tp_shared_keys_start(void);
void tp_shared_keys_stop(void);

/* It copies the key. An empty one withdraws it. */
void tp_shared_keys_set(uint32_t connection, chunk_t key);
