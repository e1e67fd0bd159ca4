/* Gives tunnels their SAs and takes them away, whoever has made the keys. For housekeeping.
 * `tunnel` is an interface of the current snapshot. */
#pragma once

#include "pipeline/tunnel/state.h"

/* It replaces the tunnel's SA of that direction and SPI, if there is one, and is otherwise the
 * newest. NULL if there is no room, or the SPI is another tunnel's. */
struct tp_sa *tp_tunnel_install(struct tp_pipeline *pipeline, const struct tp_interface *tunnel,
				const struct tp_sa_terms *terms, struct tp_error *error);
/* The same for an SA's own terms, but counting on from `sequence`. */
void tp_tunnel_restart_sa(struct tp_pipeline *pipeline, struct tp_sa *sa, uint64_t sequence);
void tp_tunnel_remove(struct tp_pipeline *pipeline, struct tp_sa *sa);
void tp_tunnel_remove_all(struct tp_pipeline *pipeline, unsigned interface);

/* Follows an outbound SA's route to its peer. */
void tp_tunnel_find_way(struct tp_pipeline *pipeline, struct tp_sa *sa);
/* Tells the routers whether the tunnel can carry anything. */
void tp_tunnel_judge(struct tp_pipeline *pipeline, unsigned interface);

/* Says in plain words why it has no keys. NULL takes that back. */
void tp_tunnel_set_trouble(struct tp_pipeline *pipeline, unsigned interface, const char *trouble);
/* Why it is down, or NULL. */
const char *tp_tunnel_trouble(const struct tp_pipeline *pipeline,
			      const struct tp_interface *tunnel);

/* An SA's terms as they are now, with what is left of its life. The caller frees them. */
struct tp_sa_terms *tp_tunnel_terms_now(const struct tp_pipeline *pipeline, const struct tp_sa *sa);
