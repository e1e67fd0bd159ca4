#include "junos/filters/deny.h"

#include "junos/rules/rules.h"
#include "junos/values.h"

static json_t *address_list(struct tp_srx_file *file, const struct tp_range_set *set,
			    enum tp_family family)
{
	json_t *list = json_array();

	if (tp_srx_is_all(set, tp_family_last(family)))
		tp_srx_append(list, family == TP_IPV4 ? "any-ipv4" : "any-ipv6");
	for (size_t i = json_array_size(list); i < set->count; i++)
		tp_srx_append(list, tp_srx_span_text(file, family, set->ranges[i]));
	return list;
}

static void add_part_of_protocol(struct tp_srx_file *file, json_t *list, unsigned protocol,
				 struct tp_range numbers)
{
	if (tp_srx_is_icmp(protocol))
		numbers.last = MIN(numbers.last, UINT8_MAX);
	if (numbers.first <= numbers.last)
		tp_srx_append(list, tp_srx_service_text(file, protocol, &numbers));
}

/* A range has whole protocols in its middle, and may have a part of one at either end. */
static void add_services(struct tp_srx_file *file, json_t *list, struct tp_range range)
{
	int first = (int)(range.first >> 16), last = (int)(range.last >> 16);
	struct tp_range numbers = {range.first & UINT16_MAX, range.last & UINT16_MAX};
	int first_whole = first + (numbers.first > 0),
	    last_whole = last - (numbers.last < UINT16_MAX);

	if (first == last && first_whole > last_whole) {
		add_part_of_protocol(file, list, (unsigned)first, numbers);
		return;
	}
	if (first_whole > first)
		add_part_of_protocol(file, list, (unsigned)first,
				     (struct tp_range){numbers.first, UINT16_MAX});
	if (first_whole <= last_whole)
		json_array_append_new(
			list, json_sprintf("ip/%s",
					   tp_srx_range_text(
						   file, (struct tp_range){(unsigned)first_whole,
									   (unsigned)last_whole})));
	if (last_whole < last)
		add_part_of_protocol(file, list, (unsigned)last,
				     (struct tp_range){0, numbers.last});
}

static json_t *service_list(struct tp_srx_system *system, const struct tp_srx_box *box,
			    const char *wanted)
{
	const struct tp_range_set *services = &box->on[TP_SRX_SERVICE],
				  *ports = &box->on[TP_SRX_SOURCE_PORT];
	json_t *list = json_array();

	for (size_t i = 0; i < services->count; i++)
		add_services(system->file, list, services->ranges[i]);
	if (tp_srx_is_all(ports, UINT16_MAX))
		return list;

	json_t *source_ports = json_array();

	for (size_t i = 0; i < ports->count; i++)
		tp_srx_append(source_ports, tp_srx_range_text(system->file, ports->ranges[i]));
	return json_pack("[s]", tp_srx_add_service(system, wanted, list, source_ports));
}

void tp_srx_add_deny(struct tp_srx_system *system, const json_t *rule, const char *wanted,
		     const struct tp_srx_box *box, enum tp_family family,
		     struct tp_srx_node *origin)
{
	json_auto_t *services = service_list(system, box, wanted), *deny = json_deep_copy(rule);

	if (json_array_size(services) == 0)
		return;
	tp_srx_put(deny, "name", tp_srx_name(system, "policy", wanted, NULL));
	json_object_set_new(deny, "source",
			    address_list(system->file, &box->on[TP_SRX_SOURCE], family));
	if (!tp_srx_is_all(&box->on[TP_SRX_DESTINATION], tp_family_last(family)))
		json_object_set_new(
			deny, "destination",
			address_list(system->file, &box->on[TP_SRX_DESTINATION], family));
	if (!tp_srx_has(services, "ip/0-255"))
		json_object_set(deny, "service", services);
	json_array_append(tp_srx_list(system->config, "policies"),
			  tp_srx_trace(system->import, deny, origin, TP_SRX_FAIL));
}
