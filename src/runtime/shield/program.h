/* Puts the XDP program on a port's kernel interface. It is DPDK's driver that loads and attaches
 * it, as the port's queues are set up, and that detaches it as the port closes. The driver refuses
 * an interface that has a program, and gives no way to reach the maps: hence these calls. */
#pragma once

#include "base/error.h"
#include "config/model.h"

/* The port's device string for DPDK, which names the program if the port can have it. The caller
 * frees it. NULL if the port cannot, though its `xdp` settings need it. */
char *tp_shield_device_string(const struct tp_port_config *port, struct tp_error *error);

/* Detaches the program that a killed turnpike-dp has left on the port, if there is one. */
void tp_shield_remove_stale(const struct tp_port_config *port);

bool tp_shield_is_attached(const struct tp_port_config *port);
/* A file descriptor for one of the attached program's maps, or -1. */
int tp_shield_find_map(const struct tp_port_config *port, const char *name);
