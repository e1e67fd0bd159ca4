#include "pipeline/query/params.h"

#include "base/number.h"
#include "pipeline/query/views.h"

#include <inttypes.h>

struct tp_params tp_params_begin(json_t *given, struct tp_error *error)
{
	return (struct tp_params){.given = given, .left = json_copy(given), .error = error};
}

bool tp_params_done(struct tp_params *params)
{
	const char *unknown = json_object_iter_key(json_object_iter(params->left));

	if (unknown && !params->is_faulty)
		params->is_faulty =
			!tp_fail(params->error, "there is no parameter \"%.100s\"", unknown);
	return !params->is_faulty;
}

void tp_params_end(struct tp_params *params)
{
	json_decref(params->left);
}

void tp_params_fault(struct tp_params *params, const char *name, const char *expected)
{
	if (!params->is_faulty)
		params->is_faulty = !tp_fail(params->error, "%s: expected %s", name, expected);
}

json_t *tp_param(struct tp_params *params, const char *name)
{
	json_object_del(params->left, name);
	return json_object_get(params->given, name);
}

static bool judge(struct tp_params *params, const char *name, bool is_valid, const char *expected)
{
	if (!is_valid)
		tp_params_fault(params, name, expected);
	return is_valid;
}

bool tp_param_text(struct tp_params *params, const char *name, const char **out)
{
	const json_t *value = tp_param(params, name);

	if (!value || !judge(params, name, json_is_string(value), "text"))
		return false;
	*out = json_string_value(value);
	return true;
}

bool tp_param_flag(struct tp_params *params, const char *name, bool *out)
{
	const json_t *value = tp_param(params, name);

	if (!value || !judge(params, name, json_is_boolean(value), "true or false"))
		return false;
	*out = json_is_true(value);
	return true;
}

bool tp_param_number(struct tp_params *params, const char *name, uint64_t least, uint64_t most,
		     uint64_t *out)
{
	const json_t *value = tp_param(params, name);
	uint64_t number = (uint64_t)json_integer_value(value);
	char expected[80];

	snprintf(expected, sizeof(expected), "a whole number from %" PRIu64 " to %" PRIu64, least,
		 most);
	if (!value || !judge(params, name,
			     json_is_integer(value) && number >= least && number <= most, expected))
		return false;
	*out = number;
	return true;
}

bool tp_param_port(struct tp_params *params, const char *name, uint16_t *out)
{
	uint64_t number;

	if (!tp_param_number(params, name, 0, UINT16_MAX, &number))
		return false;
	*out = (uint16_t)number;
	return true;
}

bool tp_param_prefix(struct tp_params *params, const char *name, struct tp_prefix *out)
{
	const char *text;

	return tp_param_text(params, name, &text) &&
	       judge(params, name, tp_prefix_parse(text, out),
		     "an address or a prefix, such as 10.0.0.0/8");
}

bool tp_param_address(struct tp_params *params, const char *name, struct tp_address *out)
{
	const char *text;

	return tp_param_text(params, name, &text) &&
	       judge(params, name, tp_address_parse(text, out), "an IPv4 or IPv6 address");
}

bool tp_param_protocol(struct tp_params *params, const char *name, uint8_t *out)
{
	const char *text;
	uint32_t number = 0;

	if (!tp_param_text(params, name, &text))
		return false;
	while (number <= UINT8_MAX &&
	       !(tp_transport_name(number) && strcmp(tp_transport_name(number), text) == 0))
		number++;
	if (!judge(params, name,
		   number <= UINT8_MAX || tp_number_parse(text, strlen(text), UINT8_MAX, &number),
		   "tcp, udp, icmp, icmpv6 or a protocol's number"))
		return false;
	*out = (uint8_t)number;
	return true;
}

void tp_param_viewer(struct tp_params *params, const struct tp_config *config)
{
	if (!tp_param_text(params, "tenant", &params->viewer))
		return;
	for (size_t i = 0; i < config->tenant_count; i++)
		if (strcmp(config->tenants[i].name, params->viewer) == 0)
			params->tenant = &config->tenants[i];
	judge(params, "tenant", params->tenant != NULL, "one that is in force");
}

const struct tp_interface *tp_param_interface(struct tp_params *params, const char *name,
					      const struct tp_snapshot *snapshot)
{
	const char *text;

	if (!tp_param_text(params, name, &text))
		return NULL;
	for (size_t i = 0; i < snapshot->config->interface_count; i++)
		if (tp_is_meant_by(params->viewer, text, snapshot->config->interfaces[i].name))
			return tp_snapshot_interface(snapshot, i);
	tp_params_fault(params, name, "the name of a configured interface");
	return NULL;
}
