#include "pipeline/first_packet.h"

#include "flow/tcp.h"
#include "pipeline/access/redirect.h"
#include "pipeline/emit.h"
#include "pipeline/host.h"
#include "pipeline/host/inbound.h"
#include "pipeline/lifecycle.h"
#include "pipeline/report.h"
#include "pipeline/screen/opening.h"
#include "pipeline/screen/syn_proxy.h"
#include "pipeline/session_packet.h"
#include "pipeline/steps.h"
#include "pipeline/tunnel/post.h"

/* Whether the packet can begin anything at all. The firewall answers no packet that cannot. */
static enum tp_drop check_beginning(const struct tp_slow *core, const struct tp_packet *packet,
				    const struct tp_decision *decision)
{
	bool is_permitted = decision->verdict == TP_PASS && !decision->is_for_host;

	if (decision->verdict == TP_DROP_BLOCKED)
		return TP_DROP_BLOCKED;
	if (packet->traits & TP_TRAIT_ICMP_ERROR || packet->tuple.key.kind & TP_KEY_ICMP_REPLY)
		return TP_DROP_ICMP_UNRELATED;
	if (packet->tuple.key.protocol == IPPROTO_TCP &&
	    !tp_tcp_may_open(packet, is_permitted ? decision->policy->relax : 0))
		return TP_DROP_TCP_NO_SESSION;
	return tp_step_checksum_holds(&core->role, packet) ? TP_PASS : TP_DROP_BAD_CHECKSUM;
}

enum tp_drop tp_check_first_packet(struct tp_slow *core, const struct tp_packet *packet,
				   const struct tp_decision *decision)
{
	enum tp_drop verdict = check_beginning(core, packet, decision);

	return verdict == TP_PASS && packet->ingress->screens != 0
		       ? tp_screen_opening(&core->role, packet, decision)
		       : verdict;
}

static void open_and_forward(struct tp_slow *core, struct tp_packet *packet, uint64_t hash,
			     const struct tp_decision *decision)
{
	tp_session_id id;
	enum tp_drop verdict =
		decision->egress->mirror_hop ? TP_PASS : tp_emit_check(packet, decision->egress);

	if (verdict == TP_PASS)
		verdict = tp_session_open(core, packet, hash, decision, &id);
	if (verdict == TP_PASS && tp_ticket_of(packet->mbuf)->has_cookie)
		tp_proxy_begin(core, id, packet);
	if (verdict == TP_PASS)
		tp_session_first_packet(core, packet, tp_wing_of(id, TP_TO_SERVER));
	else if (verdict == TP_DROP_SESSION_CLASH && !tp_ticket_of(packet->mbuf)->is_retry)
		/* Another core may have opened this very session a moment ago. */
		tp_emit_return(core, packet->mbuf, TP_OUTCOME_RETRY);
	else
		tp_emit_refusal(core, packet, verdict, decision->egress->mtu);
}

void tp_note_sessionless(struct tp_slow *core, const struct tp_packet *packet,
			 const struct tp_decision *decision)
{
	if (!decision->policy)
		return;

	struct tp_policy_use *use =
		tp_slow_policy_use(core, core->role.snapshot, decision->policy_index);

	use->hits++;
	use->last_ms = core->role.now_ms;
	use->traffic.packets++;
	use->traffic.bytes += packet->length;
	if (decision->policy->action != TP_ACTION_PERMIT && decision->policy->log & TP_LOG_DENY)
		tp_report_denial(&core->role, decision, packet->length);
}

TP_INLINE_CALLEES void tp_first_packet(struct tp_slow *core, struct tp_packet *packet,
				       uint64_t hash, const struct tp_decision *decision)
{
	if (unlikely(decision->is_for_host) && tp_host_receive(core, packet, decision))
		return;

	enum tp_drop verdict = tp_check_first_packet(core, packet, decision);

	if (unlikely(decision->verdict == TP_DROP_SIGN_IN_NEEDED) &&
	    (verdict == TP_PASS || verdict == TP_DROP_TCP_NO_SESSION)) {
		if (verdict == TP_PASS)
			tp_note_sessionless(core, packet, decision);
		tp_redirect(core, packet);
	} else if (verdict != TP_PASS) {
		if (verdict == TP_DROP_TCP_NO_SESSION && decision->verdict == TP_PASS &&
		    packet->ingress->zone->host_inbound & TP_HOST_SIGN_IN)
			tp_reset_spare_connection(core, packet);
		tp_emit_refusal(core, packet, verdict, 0);
	} else if (decision->verdict == TP_PASS && decision->is_for_host) {
		tp_note_sessionless(core, packet, decision);
		if (tp_decision_is_for_tunnel(decision))
			tp_post_receive(core, packet);
		else
			tp_host_answer_ping(core, packet);
	} else if (decision->verdict == TP_PASS) {
		open_and_forward(core, packet, hash, decision);
	} else {
		if (decision->policy && decision->policy->action != TP_ACTION_PERMIT)
			tp_note_sessionless(core, packet, decision);
		tp_emit_refusal(core, packet, decision->verdict, 0);
	}
}
