/* The part of the model that describes tenants, and how their things are named. */
#pragma once

#include <stdint.h>
#include <string.h>

struct tp_tenant_config {
	const char *name;
	uint32_t max_sessions, connections_per_second; /* 0 means no quota. */
	uint32_t max_learned_routes;
	unsigned router; /* Its default one. */
};

/* The name by which its owner knows a thing. No name of a user's has a slash. */
static inline const char *tp_local_name(const char *name)
{
	const char *slash = strchr(name, '/');

	return slash ? slash + 1 : name;
}
