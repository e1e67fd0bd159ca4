#include "pipeline/tunnel/manual.h"

#include "pipeline/tunnel/ends.h"
#include "pipeline/tunnel/sas.h"
#include "vpn/ledger.h"

static struct tp_sa_terms *read_terms(const struct tp_pipeline *pipeline,
				      const struct tp_interface *tunnel, unsigned direction,
				      struct tp_error *error)
{
	return tp_terms_of_manual(tunnel->config->tunnel, direction,
				  pipeline->inspection.folder ?: ".", error);
}

void tp_manual_withdraw(struct tp_pipeline *pipeline, const struct tp_interface *tunnel)
{
	unsigned router = tp_tunnel_router(pipeline->snapshot, tunnel)->id;
	struct tp_error ignored;

	for (unsigned direction = 0; direction < TP_ESP_DIRECTIONS; direction++) {
		struct tp_sa_terms *terms = read_terms(pipeline, tunnel, direction, &ignored);

		TP_EACH_SA (sa, pipeline->vpn->keyring, tunnel->id, direction)
			if (!terms || !tp_terms_agree(terms, sa->terms) || sa->router != router)
				tp_tunnel_remove(pipeline, sa);
		tp_terms_free(terms);
	}
}

static bool install(struct tp_pipeline *pipeline, const struct tp_interface *tunnel,
		    struct tp_sa_terms *terms, struct tp_error *error)
{
	if (pipeline->vpn->keyring->newest[terms->direction][tunnel->id])
		return true;
	terms->sequence = tp_ledger_sequence(pipeline->vpn->ledger, terms);
	return tp_tunnel_install(pipeline, tunnel, terms, error) != NULL;
}

/* However they are spelt. With one key, the two ends could repeat each other's nonces. */
static bool keys_differ(const struct tp_sa_terms *in, const struct tp_sa_terms *out,
			struct tp_error *error)
{
	return memcmp(in->key, out->key, sizeof(in->key)) != 0 ||
	       tp_fail(error, "both directions have the same key");
}

void tp_manual_supply(struct tp_pipeline *pipeline, const struct tp_interface *tunnel)
{
	const struct tp_keyring *keyring = pipeline->vpn->keyring;
	struct tp_error error;

	if (keyring->newest[TP_INBOUND][tunnel->id] && keyring->newest[TP_OUTBOUND][tunnel->id])
		return;

	struct tp_sa_terms *in = read_terms(pipeline, tunnel, TP_INBOUND, &error);
	struct tp_sa_terms *out = in ? read_terms(pipeline, tunnel, TP_OUTBOUND, &error) : NULL;
	bool is_whole = out && keys_differ(in, out, &error) &&
			install(pipeline, tunnel, in, &error) &&
			install(pipeline, tunnel, out, &error);

	if (!is_whole)
		tp_tunnel_remove_all(pipeline, tunnel->id);
	tp_tunnel_set_trouble(pipeline, tunnel->id, is_whole ? NULL : error.text);
	tp_terms_free(in);
	tp_terms_free(out);
}
