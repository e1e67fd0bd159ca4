#include "pipeline/ike/reasons.h"

#include "base/log.h"
#include "pipeline/tunnel/ends.h"

enum {
	ECHO_MS = 1000, /* Faults that are this close are of one exchange. */
	ATTEMPT_MS = 20000,
	LOGGING_MS = 5000, /* Anyone can cause faults, so a tunnel logs at most one in this time. */
};

#define NO_ESP_SUITE "the peer has no algorithms for ESP in common with this end"

static const char *const fault_texts[TP_IKE_FAULTS] = {
	[TP_IKE_SILENT] = "the peer does not answer",
	[TP_IKE_DEAD] = "the peer does not answer any more",
	[TP_IKE_CLOSED] = "the peer has closed the tunnel",
	[TP_IKE_NO_IKE_SUITE] = "the peer has no algorithms for IKE in common with this end, or "
				"another version of IKE",
	[TP_IKE_NO_ESP_SUITE] = NO_ESP_SUITE,
	[TP_IKE_NO_ESP_SUITE_OR_GROUP] = NO_ESP_SUITE ", or the two differ on forward secrecy; "
						      "compare `forward-secrecy` and `groups`",
	[TP_IKE_NO_SELECTORS] = "the selectors were refused, as the peer's do not match them",
	[TP_IKE_REJECTED] = "authentication failed: the peer refuses this end's pre-shared key or "
			    "identity",
	[TP_IKE_STRANGER] = "authentication failed: the peer's identity is not `peer-id`, or it "
			    "asks for another than `local-id`",
	[TP_IKE_UNPROVEN] =
		"authentication failed: the peer has another pre-shared key or identity",
	[TP_IKE_REVOKED] = "authentication failed: the peer's certificate is revoked",
	[TP_IKE_EXPIRED] = "authentication failed: a certificate has expired, or is not yet valid",
	[TP_IKE_UNTRUSTED] = "authentication failed: the peer's certificate is untrusted, as none "
			     "of the `authorities` has issued it",
};

static const char *text_of(enum tp_ike_fault fault, const struct tp_ike_config *config)
{
	if (config->certificate && fault == TP_IKE_REJECTED)
		return "authentication failed: the peer refuses this end's certificate or identity";
	if (config->needs_revocation_status && fault == TP_IKE_UNPROVEN)
		return "authentication failed: no current revocation list covers the peer's "
		       "certificate, or it is untrusted or not for `peer-id`";
	if (config->certificate && fault == TP_IKE_UNPROVEN)
		return "authentication failed: the peer's certificate is untrusted, or is not for "
		       "`peer-id`";
	return fault_texts[fault];
}

void tp_ike_set_trouble(struct tp_ike *ike, const struct tp_interface *tunnel, const char *trouble)
{
	struct tp_ike_tunnel *state = &ike->tunnels[tunnel->id];
	const char *before = tp_tunnel_state(ike->pipeline, tunnel)->trouble;
	uint64_t now_ms = tp_ike_now_ms(ike);

	if (before && strcmp(before, trouble) == 0)
		return;
	tp_tunnel_set_trouble(ike->pipeline, tunnel->id, trouble);
	if (state->logged_ms == 0 || now_ms >= state->logged_ms + LOGGING_MS) {
		tp_log("tunnel %s: %s", tunnel->config->name, trouble);
		state->logged_ms = now_ms;
	}
}

void tp_ike_clear_trouble(struct tp_ike *ike, const struct tp_interface *tunnel)
{
	ike->tunnels[tunnel->id].fault_ms = 0;
	tp_tunnel_set_trouble(ike->pipeline, tunnel->id,
			      tunnel->config->tunnel->ike->initiates
				      ? "it is negotiating with the peer"
				      : "it is waiting for the peer to call");
}

/* An exchange's first fault is the cause of its others, and a peer that refuses may fall silent. */
static bool is_echo(const struct tp_ike_tunnel *state, enum tp_ike_fault fault, uint64_t now_ms)
{
	bool was_answer = state->fault != TP_IKE_SILENT && state->fault != TP_IKE_DEAD &&
			  state->fault != TP_IKE_CLOSED;

	return state->fault_ms != 0 && was_answer &&
	       now_ms < state->fault_ms + (fault == TP_IKE_SILENT ? ATTEMPT_MS : ECHO_MS);
}

/* A stranger's fault is put down to a tunnel by its addresses, and only while that is down. */
static const struct tp_interface *find_concerned(const struct tp_ike *ike,
						 const struct tp_keying_header *report)
{
	if (report->connection != 0)
		return tp_ike_tunnel_of(ike, report->connection);

	const struct tp_interface *tunnel = tp_tunnel_between(
		ike->pipeline->snapshot, report->ends.source, report->ends.destination);

	return tunnel && !ike->tunnels[tunnel->id].is_up
		       ? tp_ike_tunnel_of(ike, ike->tunnels[tunnel->id].connection)
		       : NULL;
}

void tp_ike_note_fault(struct tp_ike *ike, const struct tp_keying_header *report)
{
	const struct tp_interface *tunnel = find_concerned(ike, report);
	uint64_t now_ms = tp_ike_now_ms(ike);

	if (!tunnel || report->fault >= TP_IKE_FAULTS ||
	    is_echo(&ike->tunnels[tunnel->id], report->fault, now_ms))
		return;
	ike->tunnels[tunnel->id].fault = report->fault;
	ike->tunnels[tunnel->id].fault_ms = now_ms;

	const char *trouble = text_of(report->fault, tunnel->config->tunnel->ike);

	/* The end of one IKE_SA is worth a line only if the tunnel goes down with it. */
	if (report->fault == TP_IKE_CLOSED || report->fault == TP_IKE_DEAD)
		tp_tunnel_set_trouble(ike->pipeline, tunnel->id, trouble);
	else
		tp_ike_set_trouble(ike, tunnel, trouble);
}

void tp_ike_log_change(struct tp_ike *ike, const struct tp_interface *tunnel)
{
	struct tp_ike_tunnel *state = &ike->tunnels[tunnel->id];
	bool is_up = ike->pipeline->hardware.reach->is_tunnel_up[tunnel->id];

	if (is_up && !state->is_up)
		tp_log("tunnel %s is up", tunnel->config->name);
	else if (!is_up && state->is_up)
		tp_log("tunnel %s is down: %s", tunnel->config->name,
		       tp_tunnel_trouble(ike->pipeline, tunnel));
	state->is_up = is_up;
}
