/* An interface's `bandwidth`, and a policy's `bandwidth` and `set-dscp`. */
#include "base/rate.h"
#include "config/loader.h"

static const char *const directions[] = {"to-server", "to-client"};

uint64_t tp_load_rate(const struct tp_node *record, const char *key)
{
	struct tp_node node = tp_node_get(record, key);
	uint64_t rate = 0;

	if (node.fits && !tp_rate_parse(tp_node_text(&node), &rate))
		tp_complain(&node,
			    "\"%s\" is not a rate in bits a second from %s to %s, such as 512k or "
			    "2.5M",
			    tp_node_text(&node), tp_rate_text(TP_LEAST_RATE).text,
			    tp_rate_text(TP_GREATEST_RATE).text);
	return rate;
}

static struct tp_treatment_config load_treatment(const struct tp_node *share,
						 const struct tp_node *dscp)
{
	struct tp_treatment_config treatment = {
		.guaranteed = tp_load_rate(share, "guaranteed"),
		.maximum = tp_load_rate(share, "maximum"),
		.per_source = tp_load_rate(share, "per-source"),
		.priority = (uint8_t)tp_node_setting(share, "priority"),
		.dscp = dscp->fits ? (uint8_t)tp_node_number(dscp) : 0,
		.is_shaped = share->fits,
		.stamps_dscp = dscp->fits,
	};

	if (treatment.maximum != 0 && treatment.guaranteed > treatment.maximum)
		tp_complain(share, "guarantees more than its maximum");
	return treatment;
}

void tp_load_policy_treatments(struct tp_loader *loader, const struct tp_node *node,
			       struct tp_policy_config *policy)
{
	struct tp_node bandwidth = tp_node_get(node, "bandwidth");
	struct tp_node stamps = tp_node_get(node, "set-dscp");

	if (!bandwidth.fits && !stamps.fits)
		return;

	struct tp_treatment_config *both = tp_storage_allocate(loader->storage, 2, sizeof(*both));

	for (size_t i = 0; i < 2; i++) {
		struct tp_node share = tp_node_get(&bandwidth, directions[i]);
		struct tp_node dscp = tp_node_get(&stamps, directions[i]);

		both[i] = load_treatment(&share, &dscp);
	}
	policy->treatments = both;
	if (policy->action != TP_ACTION_PERMIT)
		tp_complain(bandwidth.fits ? &bandwidth : &stamps,
			    "only a policy that permits has traffic to shape or mark");
}
