/* The vocabulary in which description.c describes a configuration document. It is plain data that
 * maps one to one onto JSON Schema, so that anything may walk it. */
#pragma once

#include "config/choice.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TP_UNLIMITED INT32_MAX

enum tp_shape_kind {
	TP_SHAPE_BOOLEAN,
	TP_SHAPE_INTEGER,
	TP_SHAPE_TEXT,
	TP_SHAPE_NAME, /* Text that names the record it is in, uniquely within the record's list. */
	TP_SHAPE_CHOICE, /* One of a fixed set of words. */
	TP_SHAPE_LIST,
	TP_SHAPE_MAP, /* An object whose keys are names that the user chooses. */
	TP_SHAPE_RECORD, /* An object with fixed keys. */
	TP_SHAPE_EITHER, /* One of several shapes, told apart by their JSON types. */
};

struct tp_field {
	const char *key;
	const struct tp_shape *shape;
	const char *help;
	bool required;
};

/* Each array ends with a zeroed entry. */
struct tp_shape {
	enum tp_shape_kind kind;
	int64_t min, max; /* A number or flag, the bytes of text, the size of a list or map. */
	int64_t fallback; /* The default of a boolean, integer or choice. Out of range means none.
			   */
	const char *fallback_text;
	const struct tp_choice *choices;
	const struct tp_shape *item; /* Of a list or map. */
	const char *named_by; /* In a list of records, the key that names each one in a path. */
	const char *scoped_by; /* The key that tells apart names that are link-local addresses. */
	bool ordered; /* The order of those records has a meaning. */
	const struct tp_field *fields;
	const struct tp_shape *const *alternatives;
};

extern const struct tp_shape tp_config_shape;
extern const struct tp_shape tp_tenant_shape; /* Of a tenant's `config`. */
