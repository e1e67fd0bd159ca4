/* The translators of all that decides on packets. */
#pragma once

#include "junos/system.h"

/* Before the zones are made: they need to know which units NAT names. */
void tp_srx_single_out_for_nat(struct tp_srx_system *system);

/* In this order, after the network. */
void tp_srx_translate_addresses(struct tp_srx_system *system);
void tp_srx_translate_applications(struct tp_srx_system *system);
void tp_srx_translate_schedulers(struct tp_srx_system *system);
void tp_srx_translate_nat(struct tp_srx_system *system);
void tp_srx_translate_filters(struct tp_srx_system *system);
void tp_srx_translate_policies(struct tp_srx_system *system);
void tp_srx_translate_flow(struct tp_srx_system *system);

/* Each reports a name that is not defined, and then returns NULL. An address is looked for in the
 * zone's book, if there is a `zone`, and then in the global one. */
const struct tp_srx_object *tp_srx_address(struct tp_srx_system *system,
					   const struct tp_srx_zone *zone,
					   const struct tp_srx_node *name);
const struct tp_srx_object *tp_srx_application(struct tp_srx_system *system,
					       struct tp_srx_node *name);
const struct tp_srx_object *tp_srx_scheduler(struct tp_srx_system *system,
					     const struct tp_srx_node *name);
/* The prefix or range that an address of the global book stands for. */
struct tp_srx_node *tp_srx_address_value(struct tp_srx_system *system,
					 const struct tp_srx_node *name);
/* Every service, with the gateways that the SRX runs unasked. */
const char *tp_srx_any_application(struct tp_srx_system *system);
/* Defines a service, and returns its name. It takes over `match` and `source_ports`, which may be
 * NULL. */
const char *tp_srx_add_service(struct tp_srx_system *system, const char *wanted, json_t *match,
			       json_t *source_ports);
