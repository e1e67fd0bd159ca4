/* The XDP program on one running af_xdp port: its tables, its counts and the frames that it copies.
 *
 * Ownership: housekeeping creates it, gives it tables and destroys it. One express core takes the
 * counts and the copies, which needs no system call. */
#pragma once

#include "base/error.h"
#include "config/model.h"
#include "runtime/shield/layout.h"

struct tp_shield;

/* For a port that has the program. Management is in force on return, but the firewall gets no frame
 * until tp_shield_open. */
struct tp_shield *tp_shield_create(const struct tp_port_config *port, struct tp_error *error);
void tp_shield_destroy(struct tp_shield *shield);
void tp_shield_open(struct tp_shield *shield);

/* Each returns once no packet sees what it replaces, or false with errno set and nothing changed.
 * TP_NO_TABLE empties a slot, and NULL ends management. */
bool tp_shield_put(struct tp_shield *shield, enum tp_shield_slot slot, int table);
bool tp_shield_set_management(struct tp_shield *shield, const struct tp_xdp_management *management);
bool tp_shield_has_management(const struct tp_shield *shield);

/* The frames that met each fate since the last call. */
void tp_shield_take_counts(struct tp_shield *shield, uint64_t frames[TP_FATES]);
/* NULL if none waits. It lasts until the next call. */
const struct tp_shield_copy *tp_shield_take_copy(struct tp_shield *shield);
