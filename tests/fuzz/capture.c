#include "fuzz/capture.h"

#include "base/heap.h"
#include "cli/capture/pcapng.h"
#include "cli/capture/summary.h"
#include "proto/capture.h"

#include <pcap/pcap.h>
#include <stdlib.h>

/* The file holds one frame, and what is found in it must be that frame's end. */
static void read_back(struct input file, struct input frame)
{
	struct tp_capture capture;
	struct tp_captured captured;
	struct tp_error error;

	assert_true(tp_capture_open(&capture, file_of(file), &error));
	assert_int_equal(tp_capture_read(&capture, &captured, &error), TP_CAPTURE_PACKET);
	if (captured.is_ip) {
		assert_in_range(captured.size, 0, frame.size);
		assert_memory_equal(captured.network, frame.bytes + frame.size - captured.size,
				    captured.size);
	}
	assert_int_equal(tp_capture_read(&capture, &captured, &error), TP_CAPTURE_END);
	tp_capture_close(&capture);
}

static void write_pcap(FILE *out, const struct tp_frame *frame, int link_type)
{
	pcap_t *link = pcap_open_dead(link_type, UINT16_MAX);
	pcap_dumper_t *dumper = pcap_dump_fopen(link, out);

	pcap_dump((u_char *)dumper, &(struct pcap_pkthdr){.caplen = frame->size}, frame->bytes);
	pcap_close(link);
}

static void write_pcapng(FILE *out, const struct tp_frame *frame)
{
	struct tp_pcapng writer;

	tp_pcapng_begin(&writer, out);
	tp_pcapng_write(&writer, frame);
	tp_pcapng_clear(&writer);
}

void check_captures(struct input frame, unsigned link_choice)
{
	static const int link_types[] = {DLT_EN10MB, DLT_LINUX_SLL, DLT_LINUX_SLL2, DLT_RAW,
					 DLT_NULL};
	struct tp_frame taken = {.interface = "lan",
				 .reason = "malformed",
				 .length = (uint32_t)frame.size,
				 .size = (uint32_t)frame.size,
				 .bytes = (uint8_t *)frame.bytes};
	int link_type = link_types[link_choice % TP_COUNT(link_types)];
	char *file;
	size_t size;
	FILE *out = open_memstream(&file, &size);

	tp_frame_print_summary(&taken);
	if (link_type == DLT_EN10MB)
		write_pcapng(out, &taken);
	else
		write_pcap(out, &taken, link_type);
	fclose(out);
	read_back((struct input){(uint8_t *)file, size}, frame);
	free(file);
}
