/* The keys of tenants. */
#include "config/keys/vocabulary.h"

/* clang-format off */

#define VLANS EITHER(INTEGER(1, 4094, NO_DEFAULT), ANY_TEXT)

static const struct tp_choice whole_port[] = {{"all", true}, {0}};

static const struct tp_field quota[] = {
	OPTIONAL("sessions", INTEGER(1, TP_MAX_SESSIONS, 0), "The most sessions."),
	OPTIONAL("connections-per-second", INTEGER(1, 100000000, 0), "The most new ones."),
	OPTIONAL("rules", INTEGER(1, TP_MAX_RULES, 2000),
		 "The most policies, NAT rules, pools, static routes and neighbours, together."),
	OPTIONAL("interfaces", INTEGER(1, TP_MAX_INTERFACES, 256), "The most interfaces."),
	OPTIONAL("taps", INTEGER(0, TP_MAX_INTERFACES, 0), "The most of them that have a tap."),
	OPTIONAL("learned-routes", INTEGER(0, TP_MAX_LEARNED_ROUTES, 10000),
		 "The most routes that each of its routers takes from the host."),
	{0},
};

static const struct tp_field own[] = {NETWORK_KEYS, RULE_KEYS, {0}};

const struct tp_shape tp_tenant_shape = {.kind = TP_SHAPE_RECORD, .fields = own};

static const struct tp_field unconfirmed[] = {
	REQUIRED("until", INTEGER(1, UINT32_MAX, NO_DEFAULT), "The deadline, in Unix time."),
	REQUIRED("fallback", &tp_tenant_shape, "What then takes the place of config."),
	{0},
};

const struct tp_field tp_tenant_keys[] = {
	OPTIONAL("admin-group", ANY_TEXT, "Its members may see and change this tenant."),
	OPTIONAL("reader-group", ANY_TEXT, "Its members may see this tenant."),
	OPTIONAL("event-log", EITHER(ONLY_FALSE, ANY_TEXT),
		 "The path of its event log, in place of tenants/NAME/events.jsonl; false for none."),
	OPTIONAL("ports", MAP(EITHER(CHOICE(whole_port, NO_DEFAULT), LIST(VLANS, 1, 4094)), TP_MAX_PORTS),
		 "For each port, the VLANs that it may use, or all."),
	OPTIONAL("links", LIST(NAME, 0, TP_MAX_LOOPED_INTERFACES),
		 "The links of which it may have one end."),
	OPTIONAL("quota", RECORD(quota), "Its share of the firewall."),
	OPTIONAL("config", &tp_tenant_shape, "What its own administrator may change."),
	OPTIONAL("unconfirmed", RECORD(unconfirmed),
		 "Written by turnpiked while a change of the tenant's waits for its confirmation."),
	DESCRIPTION,
	{0},
};
