/* The part of the model that describes host services. */
#pragma once

enum tp_host_service {
	TP_HOST_PING = 1 << 0,
};

struct tp_tap_config {
	const char *name; /* NULL if the interface has none. */
};

struct tp_host_config {
	const char *namespaces; /* What their names begin with. */
};
