/* Reads a call's parameters. Each function takes one if it is there, and says whether it did. The
 * first fault is kept for tp_params_done, which also refuses any parameter that nobody took. */
#pragma once

#include "pipeline/snapshot.h"

#include <jansson.h>

struct tp_params {
	json_t *given; /* Borrowed, as is all that is taken from it. */
	json_t *left;
	bool is_faulty;
	struct tp_error *error;
	const char *viewer; /* The tenant whose view is asked for, or NULL; see config/tenant.h. */
	const struct tp_tenant_config *tenant; /* The same. */
};

struct tp_params tp_params_begin(json_t *given, struct tp_error *error);
bool tp_params_done(struct tp_params *params);
void tp_params_end(struct tp_params *params);

void tp_params_fault(struct tp_params *params, const char *name, const char *expected);
json_t *tp_param(struct tp_params *params, const char *name);
bool tp_param_text(struct tp_params *params, const char *name, const char **out);
bool tp_param_flag(struct tp_params *params, const char *name, bool *out);
bool tp_param_number(struct tp_params *params, const char *name, uint64_t least, uint64_t most,
		     uint64_t *out);
bool tp_param_port(struct tp_params *params, const char *name, uint16_t *out);
bool tp_param_prefix(struct tp_params *params, const char *name, struct tp_prefix *out);
bool tp_param_address(struct tp_params *params, const char *name, struct tp_address *out);
bool tp_param_protocol(struct tp_params *params, const char *name, uint8_t *out);
/* Takes "tenant". Only a query that then keeps to that tenant may. */
void tp_param_viewer(struct tp_params *params, const struct tp_config *config);
/* NULL if it is not there. */
const struct tp_interface *tp_param_interface(struct tp_params *params, const char *name,
					      const struct tp_snapshot *snapshot);
