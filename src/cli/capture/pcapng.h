/* Writes pcapng, which libpcap only reads. The caller flushes the stream, and checks it. */
#pragma once

#include "cli/capture/frame.h"

#include <stdio.h>

struct tp_pcapng {
	FILE *out;
	json_t *interfaces; /* The number of each that has been described, by name. */
};

void tp_pcapng_begin(struct tp_pcapng *writer, FILE *out);
void tp_pcapng_write(struct tp_pcapng *writer, const struct tp_frame *frame);
void tp_pcapng_clear(struct tp_pcapng *writer);
