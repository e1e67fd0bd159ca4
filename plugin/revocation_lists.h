/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Revocation lists, each kept as long as its connection. charon's own store never lets one go, and
 * ignores a new one if an authority of the same name has had a higher number.
 *
 * Only the thread that reads the channel changes them. */
#pragma once

#include <daemon.h>

void tp_revocation_lists_start(void);
void tp_revocation_lists_stop(void);

/* For TP_KEYING_LIST_PIECE. */
void tp_revocation_lists_gather(uint32_t connection, chunk_t piece);
/* For TP_KEYING_LISTS_END. Returns whether the connection has any now. */
bool tp_revocation_lists_replace(uint32_t connection);
