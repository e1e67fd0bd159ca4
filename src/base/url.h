/* A host and a path in the one spelling in which filters compare them: `example.com/a/b?c`.
 *
 * That is lower-case printable ASCII. It has no scheme, user, port or fragment; no empty or dot
 * segments, and no segment's `;parameters`; and escapes only for what could not stand for itself.
 * Any bytes at all may go in, and nothing here allocates. */
#pragma once

#include "base/address.h"
#include "base/bytes.h"

enum {
	TP_MAX_HOST = 253,
	TP_MAX_URL = 2048,
	TP_ODD_HOST_BYTE = '*', /* Stands in a host for a byte that no listed name has. */
};

struct tp_url {
	size_t host_size, size; /* They are equal while there is no path. */
	bool is_cut; /* What is left ends where a segment or a parameter does. */
	/* Its path has `..`, and something by which servers count segments differently. */
	bool is_ambiguous;
	char text[TP_MAX_URL + 1];
};

/* The parts of a URL as it was written. The scheme is empty if it has none. */
struct tp_url_parts {
	struct tp_bytes scheme, authority, path;
};

/* Without a scheme, the text starts with its authority. A user's name is left out of that. */
struct tp_url_parts tp_url_split(struct tp_bytes text);

/* Each starts a URL afresh, with only a host. Of one that is too long, the end is kept. */
void tp_url_set_name(struct tp_url *url, struct tp_bytes name);
void tp_url_set_address(struct tp_url *url, struct tp_address address);
/* This one may have a port and escapes, or be an address in any form that a browser takes. */
void tp_url_set_authority(struct tp_url *url, struct tp_bytes authority);

/* Gives a URL that has only a host its path and query. An empty path is `/`. */
void tp_url_add_path(struct tp_url *url, struct tp_bytes path);

/* Whether a prefix of a path may end before this byte. */
static inline bool tp_url_is_separator(char byte)
{
	return byte == '/' || byte == '?' || byte == '&';
}
