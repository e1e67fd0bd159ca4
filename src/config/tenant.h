/* The part of the model that describes tenants, and how their things are named. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* From the state folder. The second is a format for a tenant's name. */
#define TP_TENANTS_FOLDER "tenants"
#define TP_TENANT_LOG TP_TENANTS_FOLDER "/%s/events.jsonl"

struct tp_tenant_config {
	const char *name;
	uint32_t max_sessions, connections_per_second; /* 0 means no quota. */
	uint32_t max_learned_routes, max_taps;
	unsigned router; /* Its default one. */
};

/* The name by which its owner knows a thing. No name of a user's has a slash. */
static inline const char *tp_local_name(const char *name)
{
	const char *slash = strchr(name, '/');

	return slash ? slash + 1 : name;
}

/* A viewer is the name of a tenant, or NULL for the firewall, which sees everything. */
static inline bool tp_is_seen_by(const char *viewer, const char *name)
{
	return !viewer ||
	       (strncmp(name, viewer, strlen(viewer)) == 0 && name[strlen(viewer)] == '/');
}

static inline const char *tp_name_for(const char *viewer, const char *name)
{
	return viewer ? tp_local_name(name) : name;
}

/* Whether the viewer means the thing of this name when it says `word`. */
static inline bool tp_is_meant_by(const char *viewer, const char *word, const char *name)
{
	return tp_is_seen_by(viewer, name) && strcmp(tp_name_for(viewer, name), word) == 0;
}
