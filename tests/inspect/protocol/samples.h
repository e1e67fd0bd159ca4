/* Writes what the ends of a session say. Each function adds to a text. */
#pragma once

#include "inspect/protocol/transcript.h"

enum {
	TLS_CHANGE_CIPHER = 20,
	TLS_HANDSHAKE = 22,
	TLS_DATA = 23,
	QUIC_1 = 1,
	QUIC_2 = 0x6b3343cf,
	/* zlib's window bits for each wrapping. */
	GZIP = 31,
	ZLIB = 15,
	RAW_DEFLATE = -15,
};

/* The JA3 of add_client_hello, whose ciphers, extensions and groups each have GREASE as well. */
#define CLIENT_JA3 "771,4865-47,0-10-11-43-21,29-23,0"

void add_number(struct text *text, uint64_t number, size_t size);
void add_repeated(struct text *text, char byte, size_t count);
/* The bytes, after their count. */
void add_counted(struct text *text, size_t count_size, struct tp_bytes bytes);
void add_compressed(struct text *text, int window_bits, struct tp_bytes bytes);

void add_dns_query(struct text *text, const char *name, unsigned copies);

/* These four add a message of the handshake, in no record. */
void add_client_hello(struct text *text, const char *server_name, size_t padding);
void add_server_hello(struct text *text, uint16_t version);
void add_retry_request(struct text *text);
void add_chain(struct text *text, struct tp_bytes certificate, unsigned copies);
/* `subject` is the contents of a name. The issuer is "CN=Root". */
void add_certificate(struct text *text, struct tp_bytes subject);
/* As many as it takes, with at most `most` bytes in each. */
void add_records(struct text *text, uint8_t type, struct tp_bytes bytes, size_t most);

void add_ssh_packet(struct text *text, uint8_t type, struct tp_bytes payload);
void add_ssh_offer(struct text *text);

struct initial {
	uint32_t version;
	enum tp_direction direction;
	struct tp_bytes origin; /* The keys are made from it. */
	struct tp_bytes destination;
	uint32_t number;
	size_t number_size;
};

void add_crypto_frame(struct text *text, size_t offset, struct tp_bytes bytes);
void add_initial(struct text *text, const struct initial *initial, struct tp_bytes frames);
