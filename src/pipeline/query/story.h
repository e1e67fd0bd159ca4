/* What would become of a packet, told step by step by the code that would decide on it. */
#pragma once

#include "config/application/catalog.h"
#include "config/block_file.h"
#include "pipeline/decide.h"
#include "pipeline/pipeline.h"
#include "proto/icmp.h"

#include <jansson.h>

struct tp_story {
	struct tp_pipeline *pipeline;
	const struct tp_blocks *blocks;
	const struct tp_tenant_config *tenant; /* Whose view it is, or NULL. */
	const char *viewer; /* Its name. */
	struct tp_endpoints ends;
	uint8_t protocol, dscp;
	struct tp_supposition supposition; /* With any, the packet is taken to have no session. */
	tp_application_id application; /* What the flow turns out to be, if that is given. */
	const char *url; /* What it asks for, or NULL. */
	const struct tp_interface *ingress;
	const struct tp_interface *egress; /* On a bridge, if that is given. */
	struct tp_decision decision;
	json_t *steps, *result;
	uint64_t now_ms;
};

static inline const struct tp_icmp_type *tp_story_icmp_type(const struct tp_story *story)
{
	enum tp_family family = story->ends.source.family;

	return story->protocol == tp_icmp_protocol(family)
		       ? &tp_icmp_types[family][(uint8_t)story->ends.destination_port]
		       : NULL;
}

/* Fills in `steps` and `result`, for a caller that is online as a reader. */
void tp_story_tell(struct tp_story *story);
/* Adds one step. `rule` may be NULL. */
void tp_story_step(const struct tp_story *story, const char *step, const char *rule,
		   const char *format, ...) __attribute__((format(printf, 4, 5)));
