#include "cli/capture/sink.h"

#include "base/log.h"
#include "cli/capture/summary.h"
#include "cli/private_file.h"
#include "cli/query.h"
#include "cli/values.h"

#include <errno.h>
#include <poll.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

struct tp_sink tp_sink_for(const struct tp_invocation *invocation)
{
	struct tp_sink sink = {
		.path = tp_option_value(invocation, "--out"),
		.json = invocation->json,
		.snap_length = (size_t)tp_option_number(invocation, "--snap-length", UINT32_MAX),
	};

	if (!sink.path && !sink.json && !isatty(STDOUT_FILENO))
		sink.path = "-";
	return sink;
}

bool tp_sink_open(struct tp_sink *sink)
{
	if (sink->out)
		return true;
	sink->out = sink->path ? tp_open_private(sink->path) : stdout;
	if (sink->out && sink->path)
		tp_pcapng_begin(&sink->pcapng, sink->out);
	return sink->out != NULL;
}

void tp_sink_add(struct tp_sink *sink, const json_t *packet)
{
	struct tp_frame frame = tp_frame_from_json(packet, sink->snap_length);

	if (sink->path) {
		tp_pcapng_write(&sink->pcapng, &frame);
	} else if (sink->json) {
		tp_print_json(packet);
		putchar('\n');
	} else {
		tp_frame_print_summary(&frame);
	}
	if (!sink->write_error && ferror(sink->out))
		sink->write_error = errno;
	sink->count++;
	tp_frame_clear(&frame);
}

bool tp_sink_flush(struct tp_sink *sink, int pause_ms)
{
	/* With no event asked for, poll tells only that the reader has left. */
	struct pollfd reader = {.fd = fileno(sink->out)};

	if (!sink->write_error && fflush(sink->out) != 0)
		sink->write_error = errno;
	if (!sink->write_error && poll(&reader, 1, pause_ms) > 0)
		sink->write_error = EPIPE;
	return !sink->write_error;
}

bool tp_sink_close(struct tp_sink *sink)
{
	if (!sink->out)
		return true;
	if (!tp_sink_flush(sink, 0)) {
		/* What is left has nowhere to go, and the failure is judged here. */
		__fpurge(sink->out);
		clearerr(sink->out);
	}
	if (sink->path && fclose(sink->out) != 0 && !sink->write_error)
		sink->write_error = errno;
	tp_pcapng_clear(&sink->pcapng);
	if (!sink->write_error || sink->write_error == EPIPE)
		return true;
	tp_log("cannot write the capture: %s", strerror(sink->write_error));
	return false;
}
