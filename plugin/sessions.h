/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is done to a connection's IKE_SAs, and depends on a state that could change under a client
 * of vici. Each call returns at once, and leaves the work to one of charon's threads. */
#pragma once

#include "channel.h"

/* For TP_KEYING_CALL. It adds nothing to what exists or is being negotiated, so it can be repeated.
 */
void tp_sessions_call(const struct tp_keying_header *call);
/* Hangs up on a peer whose certificate is good no more. */
void tp_sessions_recheck(uint32_t connection);
/* The same, once a rekey has settled. */
void tp_sessions_recheck_soon(uint32_t connection);
/* Soon deletes an IKE_SA that another has made needless, as when both ends have called at once. */
void tp_sessions_prune(uint32_t connection);
