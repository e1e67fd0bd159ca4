/* Tunnels and their SAs, but never their keys. */
#include "pipeline/query/query.h"
#include "pipeline/query/views.h"
#include "pipeline/tunnel/keeper.h"
#include "pipeline/tunnel/sas.h"
#include "pipeline/tunnel/service.h"

static json_t *range_view(const struct tp_traffic_range *range, enum tp_family family)
{
	tp_u128 span = range->last - range->first;
	struct tp_prefix prefix = {{range->first, family}, (uint8_t)tp_family_bits(family)};

	for (tp_u128 rest = span; rest != 0; rest >>= 1)
		prefix.length--;
	if (tp_prefix_first(prefix) == range->first && tp_prefix_last(prefix) == range->last)
		return json_string(tp_prefix_text(prefix).text);
	return json_sprintf("%s-%s", tp_address_text(prefix.address).text,
			    tp_address_text((struct tp_address){range->last, family}).text);
}

static json_t *selectors_view(const struct tp_sa_terms *terms)
{
	json_t *view = json_array();

	for (unsigned i = 0; i < terms->selector_count; i++) {
		const struct tp_selector *each = &terms->selectors[i];

		json_array_append_new(
			view, json_pack("{s:o, s:o, s:o*}", "local",
					range_view(&each->local, each->family), "remote",
					range_view(&each->remote, each->family), "protocol",
					each->protocol ? tp_protocol_view(each->protocol) : NULL));
	}
	return view;
}

static const char *integrity_of(const struct tp_sa_terms *terms)
{
	return tp_ciphers[terms->cipher].authenticates ? NULL
						       : tp_integrity_words[terms->integrity].word;
}

static json_t *sa_view(const struct tp_pipeline *pipeline, const struct tp_sa *sa)
{
	const struct tp_sa_terms *terms = sa->terms;
	struct tp_traffic traffic = {tp_load(sa->traffic.packets), tp_load(sa->traffic.bytes)};

	return json_pack(
		"{s:s, s:o, s:s, s:s?, s:b, s:b, s:o, s:o, s:o, s:o, s:o, s:b}", "direction",
		sa->direction == TP_OUTBOUND ? "outbound" : "inbound", "spi",
		tp_count_view(sa->spi), "encryption", tp_cipher_words[terms->cipher].word,
		"integrity", integrity_of(terms), "extended-sequence", terms->has_extended_sequence,
		"encapsulated", terms->peer_port != 0, "selectors", selectors_view(terms),
		"sequence", tp_count_view(tp_sa_sequence(sa)), "traffic", tp_traffic_view(traffic),
		"installed", tp_time_view(pipeline, sa->care.installed_ms), "expires",
		tp_time_view(pipeline, sa->care.expires_ms), "inherited", sa->care.is_orphan);
}

static json_t *refused_view(const struct tp_pipeline *pipeline, const struct tp_interface *tunnel)
{
	static const char *const names[] = {[TP_ESP_REPLAYED] = "replayed",
					    [TP_ESP_FORGED] = "forged",
					    [TP_ESP_UNSELECTED] = "outside-selectors"};
	json_t *view = json_object();

	for (unsigned fault = 0; fault < TP_ESP_FAULTS; fault++) {
		uint64_t count = tp_tunnel_state(pipeline, tunnel)->faults[fault];

		for (unsigned direction = 0; direction < TP_ESP_DIRECTIONS; direction++)
			TP_EACH_SA (sa, pipeline->vpn->keyring, tunnel->id, direction)
				count += tp_load(sa->faults[fault]);
		json_object_set_new(view, names[fault], tp_count_view(count));
	}
	return view;
}

static json_t *tunnel_view(const struct tp_daemon *daemon, const struct tp_interface *tunnel)
{
	const struct tp_pipeline *pipeline = daemon->pipeline;
	const struct tp_tunnel_config *config = tunnel->config->tunnel;
	const struct tp_tunnel_state *state = tp_tunnel_state(pipeline, tunnel);
	const struct tp_sa *newest = pipeline->vpn->keyring->newest[TP_OUTBOUND][tunnel->id];
	const char *trouble = tp_tunnel_trouble(pipeline, tunnel);
	struct tp_interface_counters traffic = tp_interface_traffic(daemon, tunnel);

	return json_pack(
		"{s:s, s:s, s:s?, s:o, s:s, s:s, s:s?, s:s?, s:s?, s:i, s:o, s:o, s:o, s:o}",
		"name", tunnel->config->name, "state", trouble ? "down" : "up", "reason", trouble,
		"since", tp_time_view(pipeline, state->changed_ms), "keying",
		config->manual              ? "manual"
		: config->ike->version == 1 ? "ikev1"
					    : "ikev2",
		"local", tp_address_text(config->local).text, "peer",
		newest             ? tp_address_text(newest->terms->peer).text
		: config->has_peer ? tp_address_text(config->peer).text
				   : NULL,
		"encryption", newest ? tp_cipher_words[newest->terms->cipher].word : NULL,
		"integrity", newest ? integrity_of(newest->terms) : NULL, "mtu", (int)tunnel->mtu,
		"rekeys", tp_count_view(state->rekeys), "received",
		tp_traffic_view(traffic.received), "sent", tp_traffic_view(traffic.sent), "refused",
		refused_view(pipeline, tunnel));
}

static json_t *detailed_view(const struct tp_daemon *daemon, const struct tp_interface *tunnel)
{
	json_t *view = tunnel_view(daemon, tunnel), *associations = json_array();

	for (unsigned direction = 0; direction < TP_ESP_DIRECTIONS; direction++)
		TP_EACH_SA (sa, daemon->pipeline->vpn->keyring, tunnel->id, direction)
			json_array_append_new(associations, sa_view(daemon->pipeline, sa));
	json_object_set_new(view, "associations", associations);
	return view;
}

static const struct tp_interface *take_tunnel(struct tp_params *params,
					      const struct tp_snapshot *snapshot)
{
	const struct tp_interface *named = tp_param_interface(params, "tunnel", snapshot);

	if (named && !tp_is_tunnel(named))
		tp_params_fault(params, "tunnel", "an interface that is a tunnel");
	return named;
}

json_t *tp_query_tunnels(struct tp_daemon *daemon, struct tp_params *params)
{
	const struct tp_snapshot *snapshot = daemon->pipeline->snapshot;
	const struct tp_interface *named = take_tunnel(params, snapshot);

	if (!tp_params_done(params))
		return NULL;
	if (named)
		return json_pack("{s:[o]}", "tunnels", detailed_view(daemon, named));

	json_t *tunnels = json_array();

	for (size_t i = 0; i < snapshot->config->interface_count; i++)
		if (snapshot->config->interfaces[i].tunnel)
			json_array_append_new(
				tunnels, tunnel_view(daemon, tp_snapshot_interface(snapshot, i)));
	return json_pack("{s:o}", "tunnels", tunnels);
}

json_t *tp_query_tunnels_clear(struct tp_daemon *daemon, struct tp_params *params)
{
	const struct tp_interface *tunnel = take_tunnel(params, daemon->pipeline->snapshot);
	bool rewinds = false;

	if (!tunnel)
		tp_params_fault(params, "tunnel", "the name of one");
	tp_param_flag(params, "rewind", &rewinds);
	if (rewinds && tunnel && tp_is_tunnel(tunnel) && !tunnel->config->tunnel->manual)
		tp_params_fault(params, "rewind", "a tunnel with manual keys");
	if (!tp_params_done(params) || !tunnel)
		return NULL;
	if (tp_is_standby(daemon->pipeline)) {
		tp_fail(params->error,
			"this member is the standby; clear the tunnel on the master");
		return NULL;
	}
	tp_tunnel_service_clear(daemon->tunnels, tunnel);
	if (rewinds)
		tp_tunnel_rewind(daemon->pipeline, tunnel);
	return json_pack("{s:s}", "tunnel", tunnel->config->name);
}
