/* What the translators share while they turn one SRX, or one of its logical systems, into a
 * firewall or a tenant. */
#pragma once

#include "junos/account.h"

#include <jansson.h>

/* What becomes of a part of the document that turns out not to be valid. */
enum tp_srx_remedy {
	TP_SRX_FAIL, /* The firewall would be more open without it. */
	TP_SRX_LEAVE_OUT,
	TP_SRX_DISCARD, /* A route: its traffic must not follow a shorter one. */
};

struct tp_srx_origin {
	json_t *part; /* Held, so that no other part gets its address. */
	struct tp_srx_node *node;
	enum tp_srx_remedy remedy;
};

struct tp_srx_import {
	struct tp_srx_file *file;
	json_t *document;
	json_t *devices; /* The user's, by the SRX's names. One is removed when it is used. */
	GHashTable *origins; /* By part. */
	GHashTable *ports; /* The SRX's name → Turnpike's, or NULL if it cannot be made. */
	unsigned taps;
};

struct tp_srx_zone {
	struct tp_srx_node *node, *book;
	/* Turnpike's zones. There are several if the SRX tells the zone's interfaces apart. */
	json_t *parts;
};

struct tp_srx_unit {
	const char *srx_name, *physical, *number;
	struct tp_srx_node *node; /* NULL if only a zone names it. */
	struct tp_srx_node *entry; /* In its zone. */
	struct tp_srx_zone *zone; /* NULL if it is in none. */
	const char *part; /* Of its zone. */
	const char *router; /* NULL for the default one. */
	bool is_singled_out; /* Rules name it, so it needs a part to itself. */
	const struct tp_srx_node
		*selectors; /* The traffic selectors of the VPN that is bound to it. */
	const char *name;
	json_t *interface; /* In the document, or NULL. */
};

struct tp_srx_system {
	struct tp_srx_import *import;
	struct tp_srx_file *file;
	struct tp_srx_node *top, *security;
	json_t *config;
	json_t *tenant; /* NULL for the firewall itself. */
	GPtrArray *units;
	GHashTable *units_by_name, *zones, *routers; /* By the SRX's names. */
	GHashTable *names; /* Turnpike's that are taken. */
	GHashTable *address_books; /* How many define each name. */
	GHashTable *objects; /* struct tp_srx_object, by the node that defines it. */
	unsigned nesting; /* Objects that are open. */
	const char *any_application;
};

/* An address or an application as Turnpike has it. */
struct tp_srx_object {
	const char
		*name; /* It matches no more than the original. NULL if it would match nothing. */
	const char *lack; /* Why it matches less, or NULL. */
	json_t *bound; /* With a lack: entries that match at least as much, or NULL for any. */
	bool is_open; /* It is being translated, so to meet it again is a cycle. */
};

enum {
	TP_SRX_MAX_NESTING = 64, /* Of sets. */
};

void tp_srx_system_open(struct tp_srx_system *system, struct tp_srx_import *import,
			struct tp_srx_node *top, json_t *config);
void tp_srx_system_close(struct tp_srx_system *system);

/* A name that Turnpike takes and that no other of its `kind` has, as near to `wanted` as can be.
 * It is reported unless it is the word of `node`, or that is NULL. */
const char *tp_srx_name(struct tp_srx_system *system, const char *kind, const char *wanted,
			const struct tp_srx_node *node);
void tp_srx_undefined(struct tp_srx_file *file, const char *kind, const struct tp_srx_node *name);

/* The object or list under a key. It is made if need be. */
json_t *tp_srx_map(json_t *parent, const char *key);
json_t *tp_srx_list(json_t *parent, const char *key);
/* Neither does anything with NULL. */
void tp_srx_put(json_t *object, const char *key, const char *text);
void tp_srx_append(json_t *list, const char *text);
bool tp_srx_has(const json_t *list, const char *text);
void tp_srx_describe(struct tp_srx_file *file, json_t *object, const struct tp_srx_node *node);
/* Notes where a part comes from, and returns it. */
json_t *tp_srx_trace(struct tp_srx_import *import, json_t *part, struct tp_srx_node *node,
		     enum tp_srx_remedy remedy);
