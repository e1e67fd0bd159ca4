#include "pipeline/ike/loader.h"

#include "pipeline/ike/associations.h"
#include "pipeline/ike/connection.h"
#include "pipeline/ike/reasons.h"

enum {
	REREADING_MS = 2000
};

static void send_shared_key(struct tp_ike *ike, uint32_t connection, struct tp_bytes key)
{
	struct tp_keying_header header = {.kind = TP_KEYING_SHARED_KEY, .connection = connection};

	tp_keying_send(ike->channel, &header, key);
}

static void send_list(struct tp_ike *ike, uint32_t connection, struct tp_bytes list)
{
	struct tp_keying_header header = {.kind = TP_KEYING_LIST_PIECE, .connection = connection};

	for (size_t at = 0; at <= list.size; at += TP_LARGEST_KEYING_BODY)
		tp_keying_send(ike->channel, &header,
			       tp_bytes_first(tp_bytes_after(list, at), TP_LARGEST_KEYING_BODY));
}

/* In place of those that it has. A peer that is still in good standing does not notice. */
static void send_revocation_lists(struct tp_ike *ike, uint32_t connection,
				  const struct tp_credentials *credentials)
{
	struct tp_keying_header end = {.kind = TP_KEYING_LISTS_END, .connection = connection};

	for (size_t i = 0; i < credentials->count; i++)
		if (credentials->each[i].kind == TP_REVOCATION_LIST)
			send_list(ike, connection, credentials->each[i].bytes);
	tp_keying_send(ike->channel, &end, (struct tp_bytes){0});
}

void tp_ike_unload(struct tp_ike *ike, unsigned interface)
{
	struct tp_ike_tunnel *state = &ike->tunnels[interface];

	if (state->stage == TP_IKE_UNLOADED)
		return;
	tp_vici_send(ike->vici, tp_request_unloading(state->connection), (struct tp_vici_topic){0});
	tp_vici_send(ike->vici, tp_request_termination(state->connection),
		     (struct tp_vici_topic){0});
	send_shared_key(ike, state->connection, (struct tp_bytes){0});
	send_revocation_lists(ike, state->connection, &(struct tp_credentials){0});
	if (tp_has_ike(&ike->pipeline->snapshot->interfaces[interface]))
		tp_ike_remove_own(ike, interface);
	state->stage = TP_IKE_UNLOADED;
	state->connection = 0;
	state->read_ms = 0;
}

static void give_up(struct tp_ike *ike, const struct tp_interface *tunnel, const char *trouble)
{
	tp_ike_unload(ike, tunnel->id);
	tp_ike_set_trouble(ike, tunnel, trouble);
	ike->tunnels[tunnel->id].read_ms = tp_ike_now_ms(ike) + REREADING_MS;
}

static void send_credential(struct tp_ike *ike, uint32_t connection,
			    const struct tp_credential *credential)
{
	if (credential->kind == TP_SHARED_KEY)
		send_shared_key(ike, connection, credential->bytes);
	else if (credential->kind != TP_REVOCATION_LIST)
		tp_vici_send(ike->vici, tp_request_credential(credential),
			     (struct tp_vici_topic){connection, credential->file, false});
}

/* Never the same twice in a row, so that what is on its way about the last one is ignored. */
static uint32_t number_connection(struct tp_ike *ike, unsigned interface)
{
	const uint32_t rounds = TP_OUTBOUND_IF_ID / TP_INTERFACE_IDS - 1;

	return (ike->loadings++ % rounds + 1) * TP_INTERFACE_IDS + interface;
}

static bool has_twin(const struct tp_snapshot *snapshot, const struct tp_interface *tunnel)
{
	for (size_t i = 0; i < snapshot->config->tunnel_count; i++) {
		const struct tp_interface *other = snapshot->tunnels[i];

		if (other != tunnel && tp_has_ike(other) &&
		    tp_are_twins(other->config->tunnel, tunnel->config->tunnel))
			return true;
	}
	return false;
}

static void load_afresh(struct tp_ike *ike, const struct tp_interface *tunnel,
			const struct tp_credentials *credentials)
{
	struct tp_ike_tunnel *state = &ike->tunnels[tunnel->id];
	uint32_t connection = number_connection(ike, tunnel->id);
	struct tp_vici_request request =
		tp_request_connection(tunnel->config->tunnel, credentials, connection,
				      has_twin(ike->pipeline->snapshot, tunnel));

	if (request.is_too_large) {
		tp_vici_free(&request);
		give_up(ike, tunnel, "its certificates and identities are too large for charon");
		return;
	}
	tp_ike_unload(ike, tunnel->id);
	state->stage = TP_IKE_LOADING;
	state->connection = connection;
	send_revocation_lists(ike, connection, credentials);
	for (size_t i = 0; i < credentials->count; i++)
		send_credential(ike, connection, &credentials->each[i]);
	tp_vici_send(ike->vici, request, (struct tp_vici_topic){connection, "its settings", true});
}

void tp_ike_load(struct tp_ike *ike, const struct tp_interface *tunnel)
{
	struct tp_ike_tunnel *state = &ike->tunnels[tunnel->id];
	struct tp_credentials credentials;
	struct tp_error error;

	if (!tp_credentials_read(tunnel->config->tunnel->ike, ike->state_dir, &credentials, &error))
		give_up(ike, tunnel, error.text);
	else if (state->stage == TP_IKE_UNLOADED || state->credentials_digest != credentials.digest)
		load_afresh(ike, tunnel, &credentials);
	else if (state->revocation_digest != credentials.revocation_digest)
		send_revocation_lists(ike, state->connection, &credentials);
	state->must_read = false;
	state->credentials_digest = credentials.digest;
	state->revocation_digest = credentials.revocation_digest;
	tp_credentials_free(&credentials);
}

static void finish_loading(struct tp_ike *ike, const struct tp_interface *tunnel)
{
	struct tp_ike_tunnel *state = &ike->tunnels[tunnel->id];

	state->stage = TP_IKE_LOADED;
	state->calls = 0;
	state->is_complete = false;
	state->call_ms = 0;
	tp_ike_clear_trouble(ike, tunnel);
}

void tp_ike_read_outcome(void *context, const struct tp_vici_topic *topic, const char *failure)
{
	struct tp_ike *ike = context;
	const struct tp_interface *tunnel = tp_ike_tunnel_of(ike, topic->connection);
	struct tp_error error;

	if (tunnel && failure) {
		tp_fail(&error, "charon cannot use %s: %s", topic->subject, failure);
		give_up(ike, tunnel, error.text);
	} else if (tunnel && topic->is_last) {
		finish_loading(ike, tunnel);
	}
}

void tp_ike_note_bad_list(struct tp_ike *ike, const struct tp_interface *tunnel)
{
	give_up(ike, tunnel, "a file among its `revocation-lists` holds no revocation list");
}
