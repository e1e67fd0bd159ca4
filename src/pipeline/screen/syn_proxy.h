/* The slow core's half of the SYN flood screen. The client of such a session has had its handshake
 * with the firewall. The firewall now has the client's with the server, repeating the SYN as a
 * client would, and then splices the two and opens the client's window.
 *
 * Until then the session has TP_HELD_BY_PROXY. Neither wing has been express, so both may be
 * written. The calls that take a session are only for that time, and for packets that are clear to
 * leave. */
#pragma once

#include "pipeline/slow.h"
#include "proto/build.h"

/* Makes a client's packet the SYN that its cookie stands for. */
void tp_proxy_turn_into_syn(struct tp_packet *packet, uint32_t initial, uint32_t cookie,
			    uint16_t window);

/* For a session that such a SYN has just opened. */
void tp_proxy_begin(struct tp_slow *core, tp_session_id id, const struct tp_packet *syn);
/* Before tracking. Whatever the client sends in its impatience becomes the SYN again. */
void tp_proxy_from_client(struct tp_slow *core, tp_session_id id, struct tp_packet *packet);
/* After tracking has passed it. False means that it is not for the client, and has been taken. */
bool tp_proxy_from_server(struct tp_slow *core, tp_session_id id, struct tp_packet *packet);
/* For when the session's timer has been looked at. False means that the session is to end. */
bool tp_proxy_keep_trying(struct tp_slow *core, tp_session_id id);
/* For a session that is about to end. Its client thinks that it is connected, and may never speak.
 */
void tp_proxy_give_up(struct tp_slow *core, tp_session_id id);

static inline bool tp_proxy_is_waiting(const struct tp_session *session)
{
	return session->holds & TP_HOLD(TP_HELD_BY_PROXY, TP_BOTH_DIRECTIONS);
}
