/* What a SIP message means for its call's media, and how it must read beyond NAT. */
#pragma once

#include "inspect/gateway/sdp.h"
#include "inspect/gateway/sip_message.h"
#include "turnpike/events.h"

/* Whether its description is an offer or an answer, and not merely what a phone is capable of. */
bool tp_sip_starts_media(const struct tp_sip_message *message);
/* Whether the call is over, or will not come about. */
bool tp_sip_ends_call(const struct tp_sip_message *message);

/* Goes through the rewriter's text, which is the message, and leaves it to be finished. `before`
 * and `after` are its packet's ends on either side of NAT, and `sdp` replaces its description. */
void tp_sip_translate(struct tp_rewriter *rewriter, const struct tp_sip_message *message,
		      const struct tp_endpoints *before, const struct tp_endpoints *after,
		      struct tp_bytes sdp);
