/* What the slow cores share with the taps' thread.
 *
 * Ownership: housekeeping makes it before the first configuration with a tap is published, and it
 * lasts as long as the pipeline. Each counter has one writer. */
#pragma once

#include "config/taps.h"
#include "pipeline/host/allowance.h"
#include "pipeline/host/flows.h"
#include "pipeline/host/frames.h"

struct tp_pipeline;

/* In the order in which the host gets them. Each has a rate and rings of its own. */
enum tp_host_class {
	TP_CLASS_ROUTING,
	TP_CLASS_NEIGHBORS,
	TP_CLASS_OTHER,
	TP_HOST_CLASSES,
};

static inline uint32_t tp_class_rate(const struct tp_host_config *config, enum tp_host_class class)
{
	return class == TP_CLASS_ROUTING ? config->routing_rate : config->rate;
}

/* From one slow core. */
struct tp_host_queue {
	uint64_t passed, limited, overflowed;
	struct tp_frames frames;
};

/* What becomes of a frame from the host. */
enum tp_host_fate {
	TP_FATE_SENT,
	TP_FATE_STANDBY, /* Only the master may send it. */
	TP_FATE_FOREIGN, /* Its source is not the router's. */
	TP_FATE_UNFIT,
	TP_HOST_FATES,
};

struct tp_host_state {
	struct tp_frames outbound; /* To the first slow core. */
	uint64_t fates[TP_HOST_FATES];
	struct tp_host_flows flows;
	struct tp_allowance allowances[TP_HOST_CLASSES];
	unsigned core_count;
	struct tp_host_queue queues[][TP_HOST_CLASSES]; /* By slow core. */
};

/* Gives the pipeline one, unless it has. False means out of memory. */
bool tp_host_state_prepare(struct tp_pipeline *pipeline);
void tp_host_state_clear(struct tp_pipeline *pipeline);
