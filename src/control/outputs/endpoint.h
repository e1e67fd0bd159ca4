/* The IP address and port of an output. There are no host names, whose look-up would block. */
#pragma once

#include <jansson.h>
#include <netinet/in.h>
#include <stdbool.h>

struct tp_endpoint {
	union {
		struct sockaddr any;
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
	} address;
	socklen_t size; /* 0 for an output that is off. */
	char text[INET6_ADDRSTRLEN + sizeof("[]:65535")];
};

/* From the "address" and "port" of a valid section of the configuration, which may be NULL. */
struct tp_endpoint tp_endpoint_of(const json_t *section, const char *default_address,
				  uint16_t default_port);
bool tp_endpoint_equal(const struct tp_endpoint *a, const struct tp_endpoint *b);
