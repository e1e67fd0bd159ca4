/* A tunnel's `ike` key. */
#include "config/tunnel_suite.h"

/* By version. IKEv1 has no way to name a cipher that authenticates. */
static const struct tp_suite_config usual_suites[] = {
	[1] = {{{TP_AES256_CBC, TP_AES128_CBC}, 2}, {{TP_SHA256, TP_SHA384, TP_SHA512}, 3}},
	[2] = {{{TP_AES256_GCM, TP_AES128_GCM, TP_AES256_CBC, TP_AES128_CBC}, 4},
	       {{TP_SHA256, TP_SHA384, TP_SHA512}, 3}},
};

static const struct tp_algorithm_list usual_groups[] = {
	[1] = {{TP_MODP2048, TP_ECP256, TP_ECP384, TP_MODP3072}, 4},
	[2] = {{TP_CURVE25519, TP_ECP256, TP_ECP384, TP_MODP3072, TP_MODP2048}, 5},
};

static const char *copy_text(const struct tp_loader *loader, const struct tp_node *record,
			     const char *key)
{
	struct tp_node text = tp_node_get(record, key);

	return tp_storage_copy(loader->storage, tp_node_text(&text));
}

static const char **copy_texts(const struct tp_loader *loader, const struct tp_node *record,
			       const char *key, size_t *count)
{
	struct tp_node list = tp_node_get(record, key);
	const char **texts =
		tp_storage_allocate(loader->storage, tp_node_count(&list), sizeof(*texts));

	for (struct tp_node item = {0}; tp_node_next(&list, &item);)
		texts[(*count)++] = tp_storage_copy(loader->storage, tp_node_text(&item));
	return texts;
}

static void load_certificates(const struct tp_loader *loader, const struct tp_node *node,
			      struct tp_ike_config *ike)
{
	static const char *const needed[] = {"private-key", "authorities", "peer-id"};
	struct tp_node key = tp_node_get(node, "private-key");

	ike->certificate = copy_text(loader, node, "certificate");
	ike->private_key = copy_text(loader, &key, "file");
	ike->authorities = copy_texts(loader, node, "authorities", &ike->authority_count);
	ike->revocation_lists =
		copy_texts(loader, node, "revocation-lists", &ike->revocation_list_count);
	ike->needs_revocation_status = tp_node_setting(node, "revocation");
	for (size_t i = 0; i < sizeof(needed) / sizeof(*needed); i++)
		if (!tp_node_get(node, needed[i]).value)
			tp_complain(node, "a certificate needs the key \"%s\"", needed[i]);
}

static void load_shared_key(const struct tp_loader *loader, const struct tp_node *node,
			    const struct tp_tunnel_config *tunnel, struct tp_ike_config *ike)
{
	static const char *const foreign[] = {"private-key", "authorities", "revocation-lists",
					      "revocation"};
	struct tp_node key = tp_node_get(node, "pre-shared-key");

	tp_load_secret(loader, &key, TP_LEAST_SHARED_KEY, &ike->shared_key);
	for (size_t i = 0; i < sizeof(foreign) / sizeof(*foreign); i++) {
		struct tp_node stray = tp_node_get(node, foreign[i]);

		if (stray.value)
			tp_complain(&stray, "this is for a tunnel with a certificate");
	}
	if (tunnel->has_peer)
		return;
	if (ike->version == 1)
		tp_complain(&key, "IKEv1 finds a pre-shared key by the peer's address; give that, "
				  "or use certificates or IKEv2");
	else if (!ike->peer_id)
		tp_complain(node, "a peer without an address needs the key \"peer-id\"");
}

static void load_algorithms(const struct tp_node *node, struct tp_suite_reader reader,
			    struct tp_ike_config *ike)
{
	reader.tunnel->suite = (struct tp_suite_config){{{TP_AES256_GCM, TP_AES128_GCM}, 2},
							usual_suites[2].integrities};
	tp_read_suite(reader, node->parent, &reader.tunnel->suite);
	ike->suite = usual_suites[ike->version];
	ike->groups = usual_groups[ike->version];
	tp_read_suite(reader, node, &ike->suite);
	tp_read_groups(reader, node, &ike->groups);
	for (unsigned i = 0; ike->version == 1 && i < ike->suite.ciphers.count; i++)
		if (tp_ciphers[ike->suite.ciphers.each[i]].authenticates)
			tp_complain(node, "IKEv1 itself can use only CBC ciphers, and not %s",
				    tp_cipher_words[ike->suite.ciphers.each[i]].word);
}

/* charon tells its peers apart by their addresses and identities, and knows no routers. */
static void claim_peer(const struct tp_node *node, const struct tp_tunnel_config *tunnel,
		       bool has_key)
{
	const char *peer_id = tunnel->ike->peer_id, *local_id = tunnel->ike->local_id;

	/* It picks the key before it can read an identity, so one key would open both tunnels. */
	if (tunnel->ike->version == 1 && has_key && tunnel->has_peer)
		tp_claim(node, "IKEv1 with a pre-shared key from %s to %s",
			 tp_address_text(tunnel->local).text, tp_address_text(tunnel->peer).text);
	tp_claim(node, "IKE from %s%s%s to %s%s%s", tp_address_text(tunnel->local).text,
		 local_id ? " as " : "", local_id ?: "",
		 tunnel->has_peer ? tp_address_text(tunnel->peer).text : "any",
		 peer_id ? " as " : "", peer_id ?: "");
}

void tp_load_ike(struct tp_loader *loader, const struct tp_node *node,
		 struct tp_suite_reader reader)
{
	struct tp_ike_config *ike = tp_storage_allocate(loader->storage, 1, sizeof(*ike));
	bool has_key = tp_node_get(node, "pre-shared-key").value != NULL;
	bool has_certificate = tp_node_get(node, "certificate").value != NULL;

	*ike = (struct tp_ike_config){
		.version = tp_node_setting(node, "version"),
		.initiates = tp_node_setting(node, "initiate") && reader.tunnel->has_peer,
		.local_id = copy_text(loader, node, "local-id"),
		.peer_id = copy_text(loader, node, "peer-id"),
		.has_forward_secrecy = tp_node_setting(node, "forward-secrecy"),
		.allows_legacy = tp_node_number(reader.legacy),
		.lifetime_s = tp_node_setting(node, "lifetime"),
		.key_lifetime_s = tp_node_setting(node, "key-lifetime"),
		.dead_peer_s = tp_node_setting(node, "dead-peer"),
	};
	reader.tunnel->ike = ike;
	load_algorithms(node, reader, ike);
	claim_peer(node, reader.tunnel, has_key);
	if (has_key && !has_certificate)
		load_shared_key(loader, node, reader.tunnel, ike);
	else if (has_certificate && !has_key)
		load_certificates(loader, node, ike);
	else if (node->fits)
		tp_complain(node, "needs either \"pre-shared-key\" or \"certificate\"");
}
