/* Where captured packets go: pcapng in a file or a pipe, or lines of text or JSON. */
#pragma once

#include "cli/capture/pcapng.h"
#include "cli/commands.h"

struct tp_sink {
	const char *path; /* Of the pcapng, or NULL for lines on standard output. */
	bool json;
	size_t snap_length;
	FILE *out; /* NULL until it is open. */
	struct tp_pcapng pcapng;
	long long count;
	int write_error; /* The first errno. */
};

struct tp_sink tp_sink_for(const struct tp_invocation *invocation);
/* Returns false after logging. Does nothing if it is open. */
bool tp_sink_open(struct tp_sink *sink);
void tp_sink_add(struct tp_sink *sink, const json_t *packet);
/* Flushes, and then waits `pause_ms` or for a signal. False once nothing more can be written. */
bool tp_sink_flush(struct tp_sink *sink, int pause_ms);
/* False after logging a failure to write. A reader that has left is none. */
bool tp_sink_close(struct tp_sink *sink);
