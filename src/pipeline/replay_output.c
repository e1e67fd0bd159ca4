#include "pipeline/replay_output.h"

#include "ipc/eve.h"

#include <sys/stat.h>

#include <pcap/pcap.h>

enum {
	LARGEST_PACKET = TP_IPV6_HEADER + UINT16_MAX
};

static bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return other && stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static FILE *create(const char *path, const struct tp_replay_options *options, const char *earlier,
		    struct tp_error *error)
{
	if (is_same_file(path, options->capture) || is_same_file(path, options->config) ||
	    is_same_file(path, earlier)) {
		tp_fail(error, "%s: writing here would destroy another of the replay's files",
			path);
		return NULL;
	}

	FILE *file = fopen(path, "wbe");

	if (!file)
		tp_fail(error, "%s: %s", path, strerror(errno));
	return file;
}

bool tp_replay_output_open(struct tp_replay_output *output, const struct tp_replay_options *options,
			   struct tp_error *error)
{
	if (options->events) {
		output->events = create(options->events, options, NULL, error);
		if (!output->events)
			return false;
	}
	if (!options->out)
		return true;

	FILE *file = create(options->out, options, options->events, error);

	if (!file)
		return false;
	output->format = pcap_open_dead(DLT_RAW, LARGEST_PACKET);
	output->packets = pcap_dump_fopen(output->format, file);
	return output->packets ||
	       tp_fail(error, "%s: %s", options->out, pcap_geterr(output->format));
}

static void write_packet(const struct tp_replay_output *output, const struct rte_mbuf *mbuf)
{
	static uint8_t joined[LARGEST_PACKET];
	unsigned link_size = tp_frame_link_size(rte_pktmbuf_mtod(mbuf, uint8_t *), mbuf->data_len);
	uint32_t size = mbuf->pkt_len - link_size;

	pcap_dump((u_char *)output->packets, &(struct pcap_pkthdr){output->time, size, size},
		  rte_pktmbuf_read(mbuf, link_size, size, joined));
}

static unsigned transmit(void *context, unsigned port, unsigned queue, struct rte_mbuf **mbufs,
			 unsigned count)
{
	const struct tp_replay_output *output = context;

	(void)port, (void)queue;
	for (unsigned i = 0; output->packets && i < count; i++)
		write_packet(output, mbufs[i]);
	rte_pktmbuf_free_bulk(mbufs, count);
	return count;
}

static bool report(void *context, unsigned core, const struct tp_event *event)
{
	const struct tp_replay_output *output = context;

	(void)core;
	if (output->events) {
		struct tp_json_line line;

		tp_eve_write(&line, event);
		fputs(line.text, output->events);
		fputc('\n', output->events);
	}
	return true;
}

struct tp_outlets tp_replay_outlets(struct tp_replay_output *output)
{
	return (struct tp_outlets){output, transmit, report};
}

static bool flush(FILE *file, const char *path, struct tp_error *error)
{
	return !file || (fflush(file) == 0 && !ferror(file)) ||
	       tp_fail(error, "%s: not all was written: %s", path, strerror(errno));
}

bool tp_replay_output_flush(struct tp_replay_output *output,
			    const struct tp_replay_options *options, struct tp_error *error)
{
	return flush(output->events, options->events, error) &&
	       flush(output->packets ? pcap_dump_file(output->packets) : NULL, options->out, error);
}

void tp_replay_output_close(struct tp_replay_output *output)
{
	if (output->events)
		fclose(output->events);
	if (output->packets)
		pcap_dump_close(output->packets);
	if (output->format)
		pcap_close(output->format);
}
