/* Describes a method's parameters, for checking a call and for rpc.discover alike. */
#pragma once

#include "base/error.h"

#include <jansson.h>

enum tp_parameter_type {
	TP_TYPE_TEXT,
	TP_TYPE_FLAG,
	TP_TYPE_NUMBER,
	TP_TYPE_ORDINAL, /* From 1, and within 32 bits. */
	TP_TYPE_TEXT_OR_NUMBER,
	TP_TYPE_OBJECT,
	TP_TYPE_LIST,
	TP_TYPE_ANY,
};

struct tp_parameter {
	const char *name; /* NULL ends a list. */
	enum tp_parameter_type type;
	bool is_required;
	const char *summary;
};

/* Those of one method, and those that it shares with others. Either may be NULL. */
struct tp_parameters {
	const struct tp_parameter *own, *shared;
};

/* A misspelt parameter is an error, as a misspelt key is in the configuration. */
bool tp_parameters_check(struct tp_parameters parameters, json_t *given, struct tp_error *error);
/* An array of OpenRPC's content descriptors. */
json_t *tp_parameters_describe(struct tp_parameters parameters);

/* For parameters that have been checked. Text that is not given is NULL. */
const char *tp_text_parameter(const json_t *given, const char *name);
unsigned tp_number_parameter(const json_t *given, const char *name, unsigned fallback);
