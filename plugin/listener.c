/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "listener.h"

#include "channel.h"
#include "sessions.h"

#include <encoding/payloads/delete_payload.h>

enum {
	SILENT_RETRANSMISSIONS = 2
};

static void report(ike_sa_t *ike_sa, enum tp_ike_fault fault)
{
	struct tp_keying_header header = {
		.kind = TP_KEYING_FAULT,
		.connection = tp_connection_of(ike_sa),
		.fault = fault,
		.ends = tp_ends_of(ike_sa->get_my_host(ike_sa), ike_sa->get_other_host(ike_sa)),
	};

	tp_channel_send(&header, (struct tp_bytes){0});
}

static bool is_connecting(ike_sa_t *ike_sa)
{
	return ike_sa->get_state(ike_sa) <= IKE_CONNECTING;
}

/* These functions return TP_IKE_FAULTS for what is none. */
static enum tp_ike_fault fault_of_alert(ike_sa_t *ike_sa, alert_t alert, va_list arguments)
{
	switch (alert) {
	case ALERT_RETRANSMIT_SEND:
		(void)va_arg(arguments, packet_t *);
		return is_connecting(ike_sa) && va_arg(arguments, u_int) >= SILENT_RETRANSMISSIONS
			       ? TP_IKE_SILENT
			       : TP_IKE_FAULTS;
	case ALERT_RETRANSMIT_SEND_TIMEOUT:
		return is_connecting(ike_sa) ? TP_IKE_SILENT : TP_IKE_DEAD;
	case ALERT_PARSE_ERROR_BODY: /* In IKEv1 a wrong key shows only as gibberish. */
		return is_connecting(ike_sa) && ike_sa->get_version(ike_sa) == IKEV1
			       ? TP_IKE_UNPROVEN
			       : TP_IKE_FAULTS;
	case ALERT_LOCAL_AUTH_FAILED:
		return TP_IKE_REJECTED;
	case ALERT_PEER_AUTH_FAILED:
		return tp_connection_of(ike_sa) != 0 ? TP_IKE_UNPROVEN : TP_IKE_STRANGER;
	case ALERT_PROPOSAL_MISMATCH_IKE:
		return TP_IKE_NO_IKE_SUITE;
	case ALERT_TS_MISMATCH:
		return TP_IKE_NO_SELECTORS;
	case ALERT_CERT_REVOKED:
		return TP_IKE_REVOKED;
	case ALERT_CERT_EXPIRED:
		return TP_IKE_EXPIRED;
	case ALERT_CERT_NO_ISSUER:
	case ALERT_CERT_UNTRUSTED_ROOT:
	case ALERT_CERT_EXCEEDED_PATH_LEN:
	case ALERT_CERT_POLICY_VIOLATION:
		return TP_IKE_UNTRUSTED;
	default:
		return TP_IKE_FAULTS;
	}
}

static enum tp_ike_fault fault_of_notice(ike_sa_t *ike_sa, exchange_type_t exchange,
					 notify_type_t notice, bool is_incoming)
{
	switch (notice) {
	case NO_PROPOSAL_CHOSEN:
		if (exchange == IKE_AUTH)
			return TP_IKE_NO_ESP_SUITE;
		return is_connecting(ike_sa) ? TP_IKE_NO_IKE_SUITE : TP_IKE_NO_ESP_SUITE_OR_GROUP;
	case TS_UNACCEPTABLE:
		return TP_IKE_NO_SELECTORS;
	case INVALID_ID_INFORMATION:
		return is_connecting(ike_sa) ? TP_IKE_REJECTED : TP_IKE_NO_SELECTORS;
	case AUTHENTICATION_FAILED:
		return is_incoming ? TP_IKE_REJECTED : TP_IKE_FAULTS;
	default:
		return TP_IKE_FAULTS;
	}
}

static enum tp_ike_fault fault_of_payload(ike_sa_t *ike_sa, message_t *message, payload_t *payload,
					  bool is_incoming)
{
	notify_payload_t *notice = (notify_payload_t *)payload;
	delete_payload_t *deletion = (delete_payload_t *)payload;

	switch (payload->get_type(payload)) {
	case PLV1_NOTIFY:
	case PLV2_NOTIFY:
		return fault_of_notice(ike_sa, message->get_exchange_type(message),
				       notice->get_notify_type(notice), is_incoming);
	case PLV1_DELETE:
	case PLV2_DELETE:
		return is_incoming && deletion->get_protocol_id(deletion) == PROTO_IKE &&
				       ike_sa->get_state(ike_sa) == IKE_ESTABLISHED &&
				       ike_sa->get_child_count(ike_sa) > 0
			       ? TP_IKE_CLOSED
			       : TP_IKE_FAULTS;
	default:
		return TP_IKE_FAULTS;
	}
}

/* A hook returns true to go on listening. */
static bool hear_alert(listener_t *listener, ike_sa_t *ike_sa, alert_t alert, va_list arguments)
{
	enum tp_ike_fault fault = ike_sa ? fault_of_alert(ike_sa, alert, arguments) : TP_IKE_FAULTS;

	if (fault != TP_IKE_FAULTS)
		report(ike_sa, fault);
	return true;
}

static bool hear_message(listener_t *listener, ike_sa_t *ike_sa, message_t *message,
			 bool is_incoming, bool is_plain)
{
	if (!ike_sa || !is_plain)
		return true;

	enumerator_t *payloads = message->create_payload_enumerator(message);
	enum tp_ike_fault fault = TP_IKE_FAULTS;

	for (payload_t *payload; fault == TP_IKE_FAULTS && payloads->enumerate(payloads, &payload);)
		fault = fault_of_payload(ike_sa, message, payload, is_incoming);
	payloads->destroy(payloads);
	if (fault != TP_IKE_FAULTS)
		report(ike_sa, fault);
	return true;
}

/* IKEv1 renews an IKE_SA by making a second, which charon sees to. */
static bool hear_session(listener_t *listener, ike_sa_t *ike_sa, bool is_up)
{
	if (is_up && ike_sa->get_version(ike_sa) == IKEV2)
		tp_sessions_prune(tp_connection_of(ike_sa));
	return true;
}

/* A rekey proves nothing anew, so it is the time to see whether the certificate has expired. */
static bool hear_session_rekey(listener_t *listener, ike_sa_t *old, ike_sa_t *new)
{
	tp_sessions_recheck_soon(tp_connection_of(old));
	return true;
}

/* charon matches identities both ways round. With a wildcard in its own, a peer could prove the key
 * of one connection and then be given another. */
static bool authorize(listener_t *listener, ike_sa_t *ike_sa, bool is_final, bool *is_allowed)
{
	identification_t *peer = ike_sa->get_other_id(ike_sa);

	if (is_final && peer->contains_wildcards(peer))
		*is_allowed = false;
	return true;
}

static bool hear_rekey(listener_t *listener, ike_sa_t *ike_sa, child_sa_t *old, child_sa_t *new)
{
	struct tp_keying_header header = {.kind = TP_KEYING_REKEYED,
					  .connection = tp_connection_of(ike_sa)};

	tp_channel_send(&header, (struct tp_bytes){0});
	return true;
}

listener_t tp_listener = {
	.alert = hear_alert,
	.message = hear_message,
	.ike_updown = hear_session,
	.ike_rekey = hear_session_rekey,
	.authorize = authorize,
	.child_rekey = hear_rekey,
};
