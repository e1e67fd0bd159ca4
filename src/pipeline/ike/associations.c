#include "pipeline/ike/associations.h"

#include "pipeline/ike/connection.h"
#include "pipeline/ike/reasons.h"

enum {
	ORPHAN_MS = 120000,
	STRAGGLER_MS = 5000, /* For what the peer has sent before it, too, has the new keys. */
};

static void shorten_life(struct tp_ike *ike, struct tp_sa *sa, uint64_t most_ms)
{
	uint64_t end_ms = tp_ike_now_ms(ike) + most_ms;

	if (sa->care.expires_ms == 0 || sa->care.expires_ms > end_ms)
		sa->care.expires_ms = end_ms;
}

static void relieve_orphans(struct tp_ike *ike, unsigned interface, unsigned child)
{
	const struct tp_keyring *keyring = ike->pipeline->vpn->keyring;

	TP_EACH_SA (sa, keyring, interface, TP_OUTBOUND)
		if (sa->care.is_orphan && sa->terms->child == child)
			tp_tunnel_remove(ike->pipeline, sa);
	TP_EACH_SA (sa, keyring, interface, TP_INBOUND)
		if (sa->care.is_orphan && sa->terms->child == child)
			shorten_life(ike, sa, STRAGGLER_MS);
}

static bool are_ends_of(const struct tp_tunnel_config *config, struct tp_address local,
			struct tp_address peer)
{
	return tp_address_equal(local, config->local) && peer.family == local.family;
}

static bool is_well_formed(struct tp_bytes body, const struct tp_tunnel_config *config)
{
	const struct tp_sa_terms *terms = (const void *)body.data;

	if (body.size < sizeof(*terms) || terms->selector_count > TP_MOST_SELECTORS ||
	    body.size != tp_terms_size(terms->selector_count))
		return false;
	for (unsigned i = 0; i < terms->selector_count; i++)
		if (terms->selectors[i].family >= TP_FAMILIES)
			return false;
	return terms->direction < TP_ESP_DIRECTIONS && terms->cipher < TP_CIPHERS &&
	       terms->integrity < TP_INTEGRITIES && terms->child < tp_child_count(config) &&
	       !terms->is_manual && terms->sequence == 0 &&
	       are_ends_of(config, terms->local, terms->peer);
}

static bool install(struct tp_ike *ike, const struct tp_interface *tunnel, struct tp_bytes body,
		    struct tp_error *error)
{
	if (!is_well_formed(body, tunnel->config->tunnel))
		return tp_fail(error, "charon has negotiated what the tunnel cannot have");

	struct tp_sa_terms *terms = tp_terms_copy((const void *)body.data);

	terms->replay_window = tunnel->config->tunnel->replay_window;

	struct tp_sa *sa = tp_tunnel_install(ike->pipeline, tunnel, terms, error);

	tp_terms_free(terms);
	if (!sa)
		return false;
	sa->care.is_orphan = false;
	if (sa->direction == TP_OUTBOUND) {
		relieve_orphans(ike, tunnel->id, sa->terms->child);
		tp_ike_clear_trouble(ike, tunnel);
	}
	return true;
}

static void refuse(struct tp_ike *ike, const struct tp_keying_header *header)
{
	struct tp_keying_header refusal = *header;

	refusal.kind = TP_KEYING_REFUSED;
	tp_keying_send(ike->channel, &refusal, (struct tp_bytes){0});
}

void tp_ike_install(struct tp_ike *ike, const struct tp_keying_header *header, struct tp_bytes body)
{
	const struct tp_interface *tunnel = tp_ike_tunnel_of(ike, header->connection);
	struct tp_error error;

	if (tunnel && install(ike, tunnel, body, &error))
		return;
	if (tunnel)
		tp_ike_set_trouble(ike, tunnel, error.text);
	refuse(ike, header);
}

static struct tp_sa *find(const struct tp_ike *ike, const struct tp_keying_header *header)
{
	const struct tp_interface *tunnel = tp_ike_tunnel_of(ike, header->connection);

	return tunnel && header->direction < TP_ESP_DIRECTIONS
		       ? tp_keyring_find(ike->pipeline->vpn->keyring, tunnel->id, header->direction,
					 header->spi)
		       : NULL;
}

/* An inbound SA admits ESP from anywhere, and would lose its window by being replaced. */
void tp_ike_move(struct tp_ike *ike, const struct tp_keying_header *header)
{
	const struct tp_interface *tunnel = tp_ike_tunnel_of(ike, header->connection);
	const struct tp_endpoints *ends = &header->ends;
	const struct tp_sa *sa = find(ike, header);
	struct tp_error error;

	if (!sa || sa->direction == TP_INBOUND)
		return;

	struct tp_sa_terms *terms = tp_tunnel_terms_now(ike->pipeline, sa);

	terms->peer = ends->destination;
	terms->local_port = ends->source_port;
	terms->peer_port = ends->destination_port;
	terms->sequence += TP_SEQUENCE_MARGIN;
	if (!are_ends_of(tunnel->config->tunnel, ends->source, ends->destination) ||
	    !tp_tunnel_install(ike->pipeline, tunnel, terms, &error))
		refuse(ike, header);
	tp_terms_free(terms);
}

void tp_ike_remove(struct tp_ike *ike, const struct tp_keying_header *header)
{
	struct tp_sa *sa = find(ike, header);

	if (sa)
		tp_tunnel_remove(ike->pipeline, sa);
}

void tp_ike_remove_own(struct tp_ike *ike, unsigned interface)
{
	for (unsigned direction = 0; direction < TP_ESP_DIRECTIONS; direction++)
		TP_EACH_SA (sa, ike->pipeline->vpn->keyring, interface, direction)
			if (!sa->care.is_orphan)
				tp_tunnel_remove(ike->pipeline, sa);
}

void tp_ike_abandon(struct tp_ike *ike, unsigned interface)
{
	for (unsigned direction = 0; direction < TP_ESP_DIRECTIONS; direction++) {
		TP_EACH_SA (sa, ike->pipeline->vpn->keyring, interface, direction) {
			sa->care.is_orphan = true;
			if (!tp_is_standby(ike->pipeline))
				shorten_life(ike, sa, ORPHAN_MS);
		}
	}
}

static void report_use(struct tp_ike *ike, struct tp_sa *sa)
{
	struct tp_traffic traffic = {tp_load(sa->traffic.packets), tp_load(sa->traffic.bytes)};
	struct tp_keying_header report = {
		.kind = TP_KEYING_USED,
		.connection = ike->tunnels[sa->interface].connection,
		.spi = sa->spi,
		.direction = sa->direction,
		.is_worn = tp_sa_sequence(sa) > tp_sa_last_sequence(sa) / 2,
		.packets = traffic.packets - sa->care.reported.packets,
		.bytes = traffic.bytes - sa->care.reported.bytes,
	};

	if (report.packets > 0)
		tp_keying_send(ike->channel, &report, (struct tp_bytes){0});
	sa->care.reported = traffic;
}

void tp_ike_report_use(struct tp_ike *ike, unsigned interface)
{
	for (unsigned direction = 0; direction < TP_ESP_DIRECTIONS; direction++)
		TP_EACH_SA (sa, ike->pipeline->vpn->keyring, interface, direction)
			if (!sa->care.is_orphan)
				report_use(ike, sa);
}
