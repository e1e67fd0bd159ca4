/* Finds the data connections that an FTP control connection announces (RFC 959, RFC 2428).
 *
 * It reads whole lines, however they are cut into segments. Only a client's own command counts, and
 * only the reply that answers its PASV or EPSV: not text within a line, nor within a reply of
 * several lines, where a server may repeat what someone else has written. */
#pragma once

#include "inspect/gateway/rewriter.h"
#include "turnpike/events.h"

enum {
	TP_FTP_LINE = 256 /* Of a longer line, only the start is read, and it announces nothing. */
};

struct tp_ftp_line {
	uint8_t text[TP_FTP_LINE];
	uint16_t size;
	bool is_cut; /* It is too long, or bytes of it are missing. */
};

/* A zeroed one is at the start of a connection. */
struct tp_ftp {
	struct tp_ftp_line lines[TP_DIRECTIONS];
	uint16_t open_reply; /* The code of a reply of several lines that has yet to end. */
	bool has_command, awaits_port, awaits_security;
	bool is_over; /* What follows is encrypted, or it never was FTP. */
};

enum tp_ftp_form {
	TP_FTP_COMMAS, /* PORT and 227 */
	TP_FTP_ADDRESS_AND_PORT, /* EPRT */
	TP_FTP_PORT_ALONE, /* 229 */
};

/* Its bytes last until the next read. */
struct tp_ftp_announcement {
	enum tp_ftp_form form;
	struct tp_address address; /* Unless the port is alone. */
	uint16_t port;
	struct tp_bytes text; /* The address and the port, as written. */
	size_t following; /* How many bytes have been read after that. */
};

/* Takes bytes off `bytes` up to the end of the next announcement's line. False: there is none. */
bool tp_ftp_read(struct tp_ftp *ftp, enum tp_direction direction, struct tp_bytes *bytes,
		 struct tp_ftp_announcement *out);
/* Bytes are missing, so the next are not known to start a line. */
void tp_ftp_skip(struct tp_ftp *ftp, enum tp_direction direction);
/* How many of the last bytes read may yet turn out to be part of an announcement's text. */
size_t tp_ftp_undecided(const struct tp_ftp *ftp, enum tp_direction direction);

enum {
	TP_FTP_TEXT = 64
};

/* The text that announces another address of the same family, and another port. */
struct tp_bytes tp_ftp_write(const struct tp_ftp_announcement *announcement,
			     struct tp_address address, uint16_t port, uint8_t out[TP_FTP_TEXT]);
