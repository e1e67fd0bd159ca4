#include "config/tunnel_warnings.h"

#include "base/heap.h"
#include "config/feed_use.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	MOST_NAMED = 10
};

/* A key may well be for the data plane's eyes alone, so only its absence is worth a word. */
static bool is_missing(const char *name, const char *state_dir)
{
	char *path = tp_list_path(state_dir, name);
	bool is_absent = access(path, F_OK) != 0 && errno == ENOENT;

	free(path);
	return is_absent;
}

static const char *first_missing(const char *const *names, size_t count, const char *state_dir)
{
	for (size_t i = 0; i < count; i++)
		if (names[i] && is_missing(names[i], state_dir))
			return names[i];
	return NULL;
}

static const char *missing_file(const struct tp_tunnel_config *tunnel, const char *state_dir)
{
	const struct tp_ike_config *ike = tunnel->ike;

	if (ike) {
		const char *own[] = {ike->shared_key.file, ike->certificate, ike->private_key};

		return first_missing(own, TP_COUNT(own), state_dir)
			       ?: first_missing(ike->authorities, ike->authority_count, state_dir)
			       ?: first_missing(ike->revocation_lists, ike->revocation_list_count,
						state_dir);
	}

	const struct tp_manual_keys *in = &tunnel->manual->keys[TP_INBOUND],
				    *out = &tunnel->manual->keys[TP_OUTBOUND];
	const char *keys[] = {in->encryption.file, in->integrity.file, out->encryption.file,
			      out->integrity.file};

	return first_missing(keys, TP_COUNT(keys), state_dir);
}

/* Sessions are kept apart by zone, so there a packet in the clear could pass for the peer's. */
static void warn_of_mixed_zones(const struct tp_config *config, json_t *warnings)
{
	enum {
		HAS_TUNNEL = 1,
		HAS_WIRE = 2
	};
	uint8_t *zones = tp_allocate(config->zone_count, 1);

	for (size_t i = 0; i < config->interface_count; i++)
		if (config->interfaces[i].kind != TP_INTERFACE_LOOPBACK)
			zones[config->interfaces[i].zone] |=
				config->interfaces[i].tunnel ? HAS_TUNNEL : HAS_WIRE;
	for (size_t i = 0; i < config->zone_count; i++)
		if (zones[i] == (HAS_TUNNEL | HAS_WIRE) &&
		    !(config->zones[i].screens.dropping & TP_SCREEN_BIT(SPOOFING)))
			json_array_append_new(
				warnings,
				json_sprintf(
					"zone %s has tunnels and other interfaces, from which a "
					"packet could pass for a peer's; give the tunnels a zone "
					"of their own, or screen for spoofing",
					config->zones[i].name));
	free(zones);
}

void tp_warn_of_tunnels(const struct tp_config *config, const char *state_dir, json_t *warnings)
{
	size_t weak = 0, lacking = 0;

	for (size_t i = 0; i < config->interface_count; i++) {
		const struct tp_tunnel_config *tunnel = config->interfaces[i].tunnel;
		const char *name = config->interfaces[i].name;
		const char *file = tunnel ? missing_file(tunnel, state_dir) : NULL;

		if (tunnel && tunnel->is_legacy && ++weak <= MOST_NAMED)
			json_array_append_new(
				warnings, json_sprintf("tunnel %s uses legacy algorithms, which "
						       "protect it poorly",
						       name));
		if (file && ++lacking <= MOST_NAMED)
			json_array_append_new(
				warnings,
				json_sprintf("tunnel %s stays down until there is a file %s", name,
					     file));
	}
	if (weak > MOST_NAMED)
		json_array_append_new(
			warnings,
			json_sprintf("%zu more tunnels use legacy algorithms", weak - MOST_NAMED));
	if (lacking > MOST_NAMED)
		json_array_append_new(warnings, json_sprintf("%zu more tunnels lack a file",
							     lacking - MOST_NAMED));
	warn_of_mixed_zones(config, warnings);
}
