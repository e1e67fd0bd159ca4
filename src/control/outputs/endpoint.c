#include "control/outputs/endpoint.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

struct tp_endpoint tp_endpoint_of(const json_t *section, const char *default_address,
				  uint16_t default_port)
{
	const char *address = json_string_value(json_object_get(section, "address"));
	uint16_t port = (uint16_t)json_integer_value(json_object_get(section, "port"));
	struct tp_endpoint endpoint = {0};
	struct sockaddr_in ipv4 = {.sin_family = AF_INET};
	struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6};

	address = address ? address : default_address;
	port = port ? port : default_port;
	if (!json_is_object(section) || !address)
		return endpoint;
	ipv4.sin_port = ipv6.sin6_port = htons(port);
	if (inet_pton(AF_INET, address, &ipv4.sin_addr) == 1) {
		endpoint.address.ipv4 = ipv4;
		endpoint.size = sizeof(ipv4);
		snprintf(endpoint.text, sizeof(endpoint.text), "%s:%u", address, port);
	} else if (inet_pton(AF_INET6, address, &ipv6.sin6_addr) == 1) {
		endpoint.address.ipv6 = ipv6;
		endpoint.size = sizeof(ipv6);
		snprintf(endpoint.text, sizeof(endpoint.text), "[%s]:%u", address, port);
	}
	return endpoint;
}

bool tp_endpoint_equal(const struct tp_endpoint *a, const struct tp_endpoint *b)
{
	return strcmp(a->text, b->text) == 0;
}
