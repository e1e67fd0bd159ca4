/* What the data plane and its plugin in charon say to each other, over a SOCK_SEQPACKET socket.
 *
 * Nothing is answered. Messages keep their order, so an SA is installed before the datagram that
 * announces it leaves. The plugin's threads may block on the socket, because the data plane always
 * reads and never blocks. Both ends are of one build. */
#pragma once

#include "vpn/terms.h"

/* What charon inherits. */
enum tp_charon_descriptor {
	TP_CHARON_KEYING = 3,
	TP_CHARON_VICI,
	TP_CHARON_SETTINGS,
	TP_CHARON_PLUGIN,
	TP_CHARON_DESCRIPTORS,
};

#define TP_VICI_URI "inherited://"

enum {
	TP_OUTBOUND_IF_ID = 1 << 30 /* Is added to `connection`, which is below it. */
};

/* With the members that each uses, beside `connection`. */
enum tp_keying_kind {
	TP_KEYING_DATAGRAM, /* Either way: `ends` and the body. */

	/* From the plugin. The source of `ends` is this end. */
	TP_KEYING_INSTALL, /* The body is a tp_sa_terms. */
	TP_KEYING_MOVE, /* `spi`, `direction`, and `ends` with ports as in tp_sa_terms. */
	TP_KEYING_REMOVE, /* `spi` and `direction`. */
	TP_KEYING_REKEYED,
	TP_KEYING_BAD_LIST,
	TP_KEYING_FAULT, /* `fault` and `ends`. `connection` is 0 if the peer has not said who it
			    is. */

	/* To the plugin. */
	TP_KEYING_SHARED_KEY, /* The body. An empty one withdraws it. */
	/* The body is of a revocation list, and ends it unless it is as large as a body can be. */
	TP_KEYING_LIST_PIECE,
	TP_KEYING_LISTS_END, /* The lists since the last such replace the connection's. */
	TP_KEYING_CALL, /* `children`, `may_dial`, and `ends` if those have ports. */
	TP_KEYING_USED, /* `spi`, `direction`, `is_worn`, and the traffic since the last such. */
	TP_KEYING_REFUSED, /* `spi` and `direction` of what could not be installed. */
};

enum tp_ike_fault {
	TP_IKE_SILENT,
	TP_IKE_DEAD,
	TP_IKE_CLOSED,
	TP_IKE_NO_IKE_SUITE,
	TP_IKE_NO_ESP_SUITE,
	TP_IKE_NO_ESP_SUITE_OR_GROUP, /* In an exchange that can have forward secrecy. */
	TP_IKE_NO_SELECTORS,
	TP_IKE_REJECTED, /* By the peer. */
	TP_IKE_STRANGER,
	TP_IKE_UNPROVEN,
	TP_IKE_REVOKED,
	TP_IKE_EXPIRED,
	TP_IKE_UNTRUSTED,
	TP_IKE_FAULTS,
};

struct tp_keying_header {
	enum tp_keying_kind kind;
	/* Stands for one loading of one tunnel, and is never 0. To charon it is the connection's
	 * if_id and, in decimal, its name. A child's reqid is its place among them, from 1. */
	uint32_t connection;
	uint32_t spi;
	uint8_t direction, fault;
	bool is_worn; /* Half of its sequence numbers are gone. */
	bool may_dial; /* Otherwise children are only added to an IKE_SA that exists. */
	uint64_t children; /* A bit for each. */
	uint64_t packets, bytes;
	struct tp_endpoints ends;
};

enum {
	TP_LARGEST_KEYING_BODY = 10000
};

/* Only as much of the body travels as is used. Wipe one that may have held keys. */
struct tp_keying_message {
	struct tp_keying_header header;
	_Alignas(struct tp_sa_terms) uint8_t body[TP_LARGEST_KEYING_BODY];
};

_Static_assert(offsetof(struct tp_keying_message, body) == sizeof(struct tp_keying_header),
	       "the body follows the header");
_Static_assert(sizeof(struct tp_sa_terms) + TP_MOST_SELECTORS * sizeof(struct tp_selector) <=
		       TP_LARGEST_KEYING_BODY,
	       "any terms fit");
