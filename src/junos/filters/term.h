/* The packets that a term of a stateless filter matches. */
#pragma once

#include "junos/filters/box.h"
#include "junos/system.h"

/* Among first packets of sessions, or with `of_replies` among their answers. Conditions that boxes
 * cannot express are passed over and stay unread. */
GPtrArray *tp_srx_term_boxes(struct tp_srx_system *system, const struct tp_srx_node *from,
			     enum tp_family family, bool of_replies);
