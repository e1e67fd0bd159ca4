/* Keeps the ports' XDP shields in step with the snapshot: its blocks, its feeds and management.
 *
 * Ownership: housekeeping makes every call. It holds a reference to each list that a shield has, so
 * an unchanged list is known by its pointer, and ports that have the same list share its table. */
#pragma once

#include "pipeline/pipeline.h"
#include "runtime/ports.h"

struct tp_shields;

/* Call it before the first packet, and after each commit and each change of a list. What the kernel
 * refuses becomes the port's warning, and is tried again at the next call. */
void tp_shields_update(struct tp_pipeline *pipeline, struct tp_ports *ports);
/* Lets frames through to the firewall. Fails if the last update left a shield without a table. */
bool tp_shields_open(const struct tp_ports *ports, struct tp_error *error);
void tp_shields_free(struct tp_shields *shields);
