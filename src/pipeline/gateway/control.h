/* A session that a gateway reads, and what every gateway may do with it. Only this folder sees it.
 *
 * Ownership: it is the gateway inspector's state for the session. Its promises end with it. */
#pragma once

#include "inspect/gateway/edits.h"
#include "inspect/gateway/ftp.h"
#include "inspect/gateway/sip_framer.h"
#include "pipeline/gateway/arrival.h"
#include "pipeline/inspection/inspector.h"

struct tp_control_side {
	struct tp_edits edits;
	unsigned zone; /* Where its packets come in. */
	bool is_rewritten; /* NAT changes what its sender would announce. */
	bool has_begun, is_closed;
};

struct tp_control {
	const struct tp_gateway_kind *kind;
	struct tp_parent parent;
	struct tp_nat_choices client_ports;
	struct tp_buffer promises;
	struct tp_control_side sides[TP_DIRECTIONS];
	bool has_packets;
	bool has_seen_enough;
	union {
		struct tp_ftp ftp;
		struct tp_sip_framer sip[TP_DIRECTIONS];
	};
};

struct tp_gateway_kind {
	const char *purpose; /* For `explain`. */
	uint8_t announced_protocol;
	unsigned patience_s; /* How long an expectation stays open. */
	unsigned most_promises; /* That stand at once, for one session. */
	bool names_receiver; /* Its text has both ends, and not only its sender's address. */

	/* For TCP. */
	void (*read)(struct tp_visit *visit, struct tp_control *control,
		     enum tp_direction direction, struct tp_bytes bytes);
	/* The next bytes do not follow on those before, if there were any. */
	void (*lose_track)(struct tp_visit *visit, struct tp_control *control,
			   enum tp_direction direction);
	bool (*is_at_rest)(const struct tp_control *control);
	/* Optional: it begins on a connection that another process has left at rest. */
	void (*resume)(struct tp_control *control);
	/* How many of the last bytes read may yet have to be replaced. */
	size_t (*undecided)(const struct tp_control *control, enum tp_direction direction);
	/* For UDP: a datagram that is about to leave, and which it may change. */
	void (*read_datagram)(struct tp_visit *visit, struct tp_control *control);
};

extern const struct tp_gateway_kind tp_ftp_gateway, tp_tftp_gateway, tp_sip_gateway;

/* The ends of a direction's packets, on either side of NAT. */
struct tp_crossing {
	struct tp_endpoints before, after;
};

struct tp_crossing tp_control_crossing(const struct tp_control *control,
				       enum tp_direction direction);

/* The sender of a direction says that it listens at `count` adjacent ports. */
struct tp_announcement {
	enum tp_direction direction;
	struct tp_address address;
	uint16_t port;
	uint16_t public_port; /* 0 unless the peer knows it already. */
	unsigned count;
	uint64_t subject; /* By which it can be withdrawn. */
};

enum tp_answer {
	TP_ANSWER_EXPECTED,
	TP_ANSWER_IGNORED, /* It opens nothing, and can pass as it is. */
	TP_ANSWER_REFUSED, /* It needs a public port and has none, so it must not pass. */
};

/* After TP_ANSWER_EXPECTED, the announcement has its public port. */
enum tp_answer tp_control_expect(struct tp_visit *visit, struct tp_control *control,
				 struct tp_announcement *announcement);
void tp_control_withdraw(struct tp_visit *visit, struct tp_control *control, uint64_t subject);
void tp_control_withdraw_all(struct tp_visit *visit, struct tp_control *control);

/* Replaces bytes that `read` has got, and has got `following` more after. If it cannot, it ends the
 * connection, as the next does. */
void tp_control_replace(struct tp_visit *visit, struct tp_control *control,
			enum tp_direction direction, struct tp_bytes old, size_t following,
			struct tp_bytes new);
void tp_control_break_off(struct tp_visit *visit);
/* Gives the visit's TCP segment what has been replaced in it, and before it. */
void tp_control_edit_segment(struct tp_visit *visit, struct tp_control *control);
