/* Reads the IP packets of a pcap or pcapng file, whatever link they were taken from. */
#pragma once

#include "base/error.h"
#include "proto/wire.h"

#include <sys/time.h>

struct tp_capture {
	struct pcap *file;
	const char *path;
	const struct tp_link_type *link;
	uint64_t count; /* Of packets read. */
	char *buffer; /* The file's. */
};

/* The bytes are valid until the next read. */
struct tp_captured {
	struct timeval time;
	bool is_ip;
	enum tp_family family;
	const uint8_t *network;
	uint32_t size;
};

enum tp_capture_result {
	TP_CAPTURE_PACKET,
	TP_CAPTURE_END,
	TP_CAPTURE_FAILED
};

bool tp_capture_open(struct tp_capture *capture, const char *path, struct tp_error *error);
enum tp_capture_result tp_capture_read(struct tp_capture *capture, struct tp_captured *out,
				       struct tp_error *error);
void tp_capture_close(struct tp_capture *capture);
