/* The translators of all that carries packets. */
#pragma once

#include "junos/system.h"

/* In this order. */
void tp_srx_gather_units(struct tp_srx_system *system);
void tp_srx_translate_zones(struct tp_srx_system *system);
void tp_srx_translate_interfaces(struct tp_srx_system *system);
void tp_srx_translate_switching(struct tp_srx_system *system);
void tp_srx_translate_tunnels(struct tp_srx_system *system);
void tp_srx_translate_routes(struct tp_srx_system *system);
void tp_srx_translate_cluster(struct tp_srx_system *system);
void tp_srx_account_for_ports(struct tp_srx_system *system);

/* NULL if there is none. A name without a unit means unit 0. */
struct tp_srx_unit *tp_srx_unit(const struct tp_srx_system *system, const char *name);
/* The interface's own settings, which logical systems share; or NULL. */
struct tp_srx_node *tp_srx_physical(struct tp_srx_file *file, const char *physical);
bool tp_srx_is_management(const char *physical);
/* Its `family ethernet-switching` or `family bridge`, or NULL. */
struct tp_srx_node *tp_srx_switched(const struct tp_srx_file *file, const struct tp_srx_unit *unit);
/* An error, and NULL, if it is not defined. */
struct tp_srx_zone *tp_srx_zone(struct tp_srx_system *system, const struct tp_srx_node *name);

/* Turnpike's `host-inbound` for a zone's unit, or with NULL for the zone. */
json_t *tp_srx_host_inbound(struct tp_srx_file *file, const struct tp_srx_zone *zone,
			    const struct tp_srx_unit *unit);
/* NULL for none. */
json_t *tp_srx_screens(struct tp_srx_system *system, const struct tp_srx_zone *zone);

/* Makes the port if need be, and puts `interface` on it, with `vlan` unless that is 0. False means
 * that there can be no such port. */
bool tp_srx_attach(struct tp_srx_system *system, json_t *interface, const struct tp_srx_unit *unit,
		   unsigned vlan);
/* The largest packet that its link carries, if that is configured; or else 0. */
unsigned tp_srx_port_mtu(struct tp_srx_file *file, const char *physical);
/* Completes `interface` with the unit's zone and addresses, and gives it to the document. */
void tp_srx_add_interface(struct tp_srx_system *system, struct tp_srx_unit *unit,
			  json_t *interface);
