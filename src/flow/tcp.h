/* The state of a TCP connection. It runs on the session's slow core, which must hold the packets
 * of the wing that a segment belongs to. A segment that is refused changes nothing. */
#pragma once

#include "config/model.h"
#include "flow/session.h"
#include "proto/tcp_segment.h"

enum tp_tcp_state {
	TP_TCP_SYN_SENT,
	TP_TCP_SYN_RECEIVED,
	TP_TCP_PICKED_UP, /* In mid-stream, and only one side has spoken. */
	TP_TCP_ESTABLISHED,
	TP_TCP_HALF_CLOSED,
	TP_TCP_CLOSING,
	TP_TCP_RESET_IN_DOUBT,
	TP_TCP_CLOSED,
};

struct tp_tcp_state_info {
	const char *name;
	enum tp_timeout timeout;
	/* The directions in which a segment without SYN, FIN or RST can still change the state. */
	uint8_t watched;
};

extern const struct tp_tcp_state_info tp_tcp_states[];

enum tp_tcp_verdict {
	TP_TCP_PASS,
	TP_TCP_WRONG_STATE,
	TP_TCP_OUT_OF_WINDOW,
	TP_TCP_SUPERSEDED, /* The connection is no more: end the session and treat this as new. */
};

/* Whether a segment may open a session under these bits of tp_relaxed_check. */
bool tp_tcp_may_open(const struct tp_packet *packet, unsigned relax);

/* For every segment, the first included. `wings` are the session's two, zeroed at first. It keeps
 * the session's TP_HELD_BY_TCP up to date. */
enum tp_tcp_verdict tp_tcp_track(struct tp_session *session, struct tp_wing wings[TP_DIRECTIONS],
				 enum tp_direction direction, const struct tp_packet *packet,
				 uint64_t now_ms);

/* For a record that comes from elsewhere: sets TP_HELD_BY_TCP as its state and checks require. */
void tp_tcp_set_holds(struct tp_session *session);
/* Takes it that the handshake has been finished unseen, if it was still going on. The caller then
 * sets the bounds, and tracks a segment. */
void tp_tcp_skip_handshake(struct tp_session *session, struct tp_wing wings[TP_DIRECTIONS]);

/* Whether this side can have sent the sequence number that an ICMP error quotes (RFC 5927). */
bool tp_tcp_may_have_sent(const struct tp_wing *sender, const struct tp_wing *receiver,
			  uint32_t sequence);
