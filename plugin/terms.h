/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts an SA that charon has negotiated into the data plane's terms. */
#pragma once

#include "channel.h"

/* From this end to the peer, and without ports unless it is in UDP. */
struct tp_endpoints tp_ends_of_sa(host_t *source, host_t *destination, bool is_inbound,
				  bool is_encapsulated);

/* `terms` is zeroed, and has room for TP_MOST_SELECTORS. False if no tunnel can have such an SA. */
bool tp_describe_sa(const kernel_ipsec_sa_id_t *id, const kernel_ipsec_add_sa_t *sa,
		    struct tp_sa_terms *terms);
