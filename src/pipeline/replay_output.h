/* The files that a replay writes: a capture of raw IP, and events. Start it zeroed. */
#pragma once

#include "pipeline/pipeline.h"
#include "pipeline/replay.h"

#include <stdio.h>
#include <sys/time.h>

struct tp_replay_output {
	struct pcap *format;
	struct pcap_dumper *packets;
	FILE *events;
	struct timeval time; /* For the packets that leave now. */
};

bool tp_replay_output_open(struct tp_replay_output *output, const struct tp_replay_options *options,
			   struct tp_error *error);
struct tp_outlets tp_replay_outlets(struct tp_replay_output *output);
/* False means that something did not reach its file. */
bool tp_replay_output_flush(struct tp_replay_output *output,
			    const struct tp_replay_options *options, struct tp_error *error);
void tp_replay_output_close(struct tp_replay_output *output);
