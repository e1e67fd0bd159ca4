/* Puts the XDP program on a port's kernel interface. It is DPDK's driver that loads and attaches
 * it, as the port's queues are set up, and that detaches it as the port closes. The driver refuses
 * an interface that has a program, and gives no way to reach the maps: hence these calls.
 *
 * Ownership: housekeeping makes every call. Ports are known by their address. */
#pragma once

#include "base/error.h"
#include "config/model.h"

/* The port's device string for DPDK, which names the program if the port can have it. The caller
 * frees it. NULL if the port cannot, though its `xdp` settings need it. */
char *tp_shield_device_string(const struct tp_port_config *port, struct tp_error *error);

/* Whether that string named the program. */
bool tp_shield_is_named(const struct tp_port_config *port);

/* Call it before the port is set up. It detaches the program that a killed turnpike-dp has left,
 * and fails if a running one has the interface. */
bool tp_shield_take_interface(const struct tp_port_config *port, struct tp_error *error);
/* Whether the interface was taken, and a program on it is therefore this run's. */
bool tp_shield_may_detach(const struct tp_port_config *port);

/* A file descriptor for one of the attached program's maps, or -1 with errno set. */
int tp_shield_find_map(const struct tp_port_config *port, const char *name);
