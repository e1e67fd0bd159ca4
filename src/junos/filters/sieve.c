#include "junos/filters/sieve.h"

#include "base/number.h"
#include "junos/values.h"

static bool has_rules(const struct tp_srx_sieve *sieve, const char *list, const char *side)
{
	const json_t *rules = json_object_get(json_object_get(sieve->system->config, "nat"), list);

	for (size_t i = 0; i < json_array_size(rules) && tp_srx_spend(sieve->file, 1, 0); i++)
		if (tp_srx_has(json_object_get(json_array_get(rules, i), side), sieve->unit->part))
			return true;
	return false;
}

/* On the outer side of NAT a filter sees other addresses and ports than a policy does. There a
 * discard holds whatever they are, and an accept that depends on them cannot be trusted. */
static bool depends_on_nat(const struct tp_srx_sieve *sieve, const struct tp_srx_box *box,
			   enum tp_srx_axis *address)
{
	bool is_inbound = sieve->is_input != sieve->of_replies;

	*address = sieve->is_input ? TP_SRX_DESTINATION : TP_SRX_SOURCE;
	return !tp_srx_is_loopback(sieve->unit) &&
	       !tp_srx_is_all(&box->on[*address], tp_family_last(sieve->family)) &&
	       (has_rules(sieve, "static", "from") ||
		(is_inbound ? has_rules(sieve, "destination", "from")
			    : has_rules(sieve, "source", "to")));
}

bool tp_srx_widen_for_nat(const struct tp_srx_sieve *sieve, const GPtrArray *matched)
{
	bool is_widened = false;
	enum tp_srx_axis axis;

	for (guint i = 0; i < matched->len; i++) {
		struct tp_srx_box *box = matched->pdata[i];

		if (!depends_on_nat(sieve, box, &axis))
			continue;
		tp_range_set_clear(&box->on[axis]);
		tp_range_set_add(&box->on[axis], 0, tp_family_last(sieve->family));
		is_widened = true;
	}
	return is_widened;
}

/* A rule that forwards to another port makes the policies see that one. Its packets are those that
 * come with one of `outer`, or with any port if that is a service's name. */
static bool follow_forwarding(struct tp_srx_box *box, const json_t *outer, tp_u128 inner,
			      bool accepts)
{
	struct tp_range_set *services = &box->on[TP_SRX_SERVICE];
	bool has_changed = false;

	for (size_t i = 0; i < 2 * MAX(json_array_size(outer), 1); i++) {
		unsigned protocol = i % 2 ? TP_SRX_UDP : TP_SRX_TCP;
		const char *literal = json_string_value(json_array_get(outer, i / 2)) ?: "";
		struct tp_range seen = {tp_srx_service_number(protocol, inner),
					tp_srx_service_number(protocol, inner)};
		uint32_t port;
		bool is_known =
			strlen(literal) > strlen("tcp/") && literal[3] == '/' &&
			tp_number_parse(literal + 4, strlen(literal + 4), UINT16_MAX, &port);
		struct tp_range_set numbers = tp_srx_box_numbers(box, protocol);
		bool is_matched = is_known  ? tp_range_set_contains(&numbers, port)
				  : accepts ? tp_srx_is_all(&numbers, UINT16_MAX)
					    : numbers.count > 0;

		tp_range_set_clear(&numbers);
		if ((is_known && literal[0] != "tu"[i % 2]) || is_matched == accepts ||
		    tp_range_set_contains(services, seen.first) != accepts)
			continue;
		if (accepts)
			tp_range_set_subtract(services, &(struct tp_range_set){&seen, 1, 1});
		else
			tp_range_set_add(services, seen.first, seen.last);
		tp_range_set_normalise(services);
		has_changed = true;
	}
	return has_changed;
}

bool tp_srx_follow_forwardings(const struct tp_srx_sieve *sieve, const GPtrArray *matched,
			       bool accepts)
{
	const json_t *rules =
		json_object_get(json_object_get(sieve->system->config, "nat"), "destination");
	bool has_changed = false;

	for (size_t i = 0; sieve->is_input && !sieve->of_replies && i < json_array_size(rules) &&
			   tp_srx_spend(sieve->file, 4, 0);
	     i++) {
		const json_t *rule = json_array_get(rules, i),
			     *port = json_object_get(json_object_get(rule, "translate"), "port");

		for (guint k = 0;
		     port && tp_srx_has(json_object_get(rule, "from"), sieve->unit->part) &&
		     k < matched->len;
		     k++)
			has_changed |= follow_forwarding(
				matched->pdata[k], json_object_get(rule, "service"),
				(tp_u128)json_integer_value(port), accepts);
	}
	return has_changed;
}
