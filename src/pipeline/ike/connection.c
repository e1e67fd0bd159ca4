#include "pipeline/ike/connection.h"

#include "vpn/keying.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
	LEAST_GRACE_S = 30, /* For a rekey, which may need all its retransmissions. */
	ANSWER_S = 16, /* IKEv1 has the patience that retransmissions give IKEv2. */
};

static const char *const cipher_names[TP_CIPHERS] = {
	[TP_AES128_GCM] = "aes128gcm16", [TP_AES192_GCM] = "aes192gcm16",
	[TP_AES256_GCM] = "aes256gcm16", [TP_CHACHA20_POLY1305] = "chacha20poly1305",
	[TP_AES128_CBC] = "aes128",      [TP_AES192_CBC] = "aes192",
	[TP_AES256_CBC] = "aes256",      [TP_3DES_CBC] = "3des",
};

/* Each word comes after a dash. Turnpike's words for hashes and groups are charon's too. */
struct words {
	char text[TP_MOST_CHOICES * sizeof("-curve25519")];
};

static struct words words_of(struct tp_algorithm_list list, const struct tp_choice *choices,
			     const char *prefix)
{
	struct words words = {""};

	for (unsigned i = 0; i < list.count; i++) {
		const struct tp_choice *choice = choices;
		size_t length = strlen(words.text);

		while (choice->value != list.each[i])
			choice++;
		snprintf(words.text + length, sizeof(words.text) - length, "-%s%s", prefix,
			 choice->word);
	}
	return words;
}

/* IKEv2 offers a whole list in one proposal. IKEv1 takes one for each member. */
static unsigned part_count(struct tp_algorithm_list list, bool is_split)
{
	return is_split && list.count > 0 ? list.count : 1;
}

static struct tp_algorithm_list part_of(struct tp_algorithm_list list, bool is_split, unsigned part)
{
	return is_split && list.count > 0 ? (struct tp_algorithm_list){{list.each[part]}, 1} : list;
}

struct offer {
	struct tp_algorithm_list integrities, groups;
	bool splits_integrities, splits_groups;
	const char *integrity_prefix, *suffix;
};

static void add_offer(struct tp_vici_request *request, enum tp_cipher cipher, struct offer offer)
{
	for (unsigned g = 0; g < part_count(offer.groups, offer.splits_groups); g++) {
		struct words groups =
			words_of(part_of(offer.groups, offer.splits_groups, g), tp_group_words, "");

		for (unsigned i = 0; i < part_count(offer.integrities, offer.splits_integrities);
		     i++) {
			struct words integrities =
				words_of(part_of(offer.integrities, offer.splits_integrities, i),
					 tp_integrity_words, offer.integrity_prefix);

			tp_vici_print(request, NULL, "%s%s%s%s", cipher_names[cipher],
				      integrities.text, groups.text, offer.suffix);
		}
	}
}

/* With a cipher that authenticates, IKE needs a hash only to derive keys. */
static void add_ike_proposals(struct tp_vici_request *request, const struct tp_ike_config *ike)
{
	tp_vici_open_list(request, "proposals");
	for (unsigned i = 0; i < ike->suite.ciphers.count; i++) {
		enum tp_cipher cipher = ike->suite.ciphers.each[i];

		add_offer(request, cipher,
			  (struct offer){
				  .integrities = ike->suite.integrities,
				  .groups = ike->groups,
				  .splits_integrities = ike->version == 1,
				  .splits_groups = ike->version == 1,
				  .integrity_prefix = tp_ciphers[cipher].authenticates ? "prf" : "",
				  .suffix = "",
			  });
	}
	tp_vici_close_list(request);
}

/* Quick mode can offer only one group, which charon picks from the list. */
static void add_esp_proposals(struct tp_vici_request *request,
			      const struct tp_tunnel_config *tunnel)
{
	static const struct tp_algorithm_list none;
	const struct tp_ike_config *ike = tunnel->ike;

	tp_vici_open_list(request, "esp_proposals");
	for (unsigned i = 0; i < tunnel->suite.ciphers.count; i++) {
		enum tp_cipher cipher = tunnel->suite.ciphers.each[i];
		struct offer offer = {
			.integrities =
				tp_ciphers[cipher].authenticates ? none : tunnel->suite.integrities,
			.groups = ike->has_forward_secrecy ? ike->groups : none,
			.splits_integrities = ike->version == 1,
			.integrity_prefix = "",
			.suffix = tunnel->has_extended_sequence ? "-esn-noesn" : "",
		};

		add_offer(request, cipher, offer);
	}
	tp_vici_close_list(request);
}

static void add_list_of_one(struct tp_vici_request *request, const char *name, const char *item)
{
	tp_vici_open_list(request, name);
	tp_vici_print(request, NULL, "%s", item);
	tp_vici_close_list(request);
}

/* IKEv1 has room for only one prefix. */
static void add_everything(struct tp_vici_request *request, const char *name, unsigned version)
{
	tp_vici_open_list(request, name);
	tp_vici_print(request, NULL, "0.0.0.0/0");
	if (version > 1)
		tp_vici_print(request, NULL, "::/0");
	tp_vici_close_list(request);
}

static uint32_t grace_s(uint32_t lifetime_s)
{
	return MAX(lifetime_s / 10, LEAST_GRACE_S);
}

static void add_child(struct tp_vici_request *request, const struct tp_tunnel_config *tunnel,
		      unsigned child)
{
	uint32_t lifetime_s = tunnel->ike->key_lifetime_s;
	char name[sizeof("4294967295")];

	snprintf(name, sizeof(name), "%u", child + 1);
	tp_vici_open_section(request, name);
	tp_vici_print(request, "reqid", "%s", name);
	if (tunnel->selector_count > 0) {
		const struct tp_selector_config *selector = &tunnel->selectors[child];

		add_list_of_one(request, "local_ts", tp_prefix_text(selector->local).text);
		add_list_of_one(request, "remote_ts", tp_prefix_text(selector->remote).text);
	} else {
		add_everything(request, "local_ts", tunnel->ike->version);
		add_everything(request, "remote_ts", tunnel->ike->version);
	}
	add_esp_proposals(request, tunnel);
	tp_vici_print(request, "rekey_time", "%u", lifetime_s);
	tp_vici_print(request, "life_time", "%u", lifetime_s + grace_s(lifetime_s));
	tp_vici_print(request, "rand_time", "0"); /* The plugin has finer jitter. */
	tp_vici_close_section(request);
}

static void add_certificates(struct tp_vici_request *request, const char *name,
			     const struct tp_credentials *credentials, enum tp_credential_kind kind)
{
	tp_vici_open_list(request, name);
	for (size_t i = 0; i < credentials->count; i++)
		if (credentials->each[i].kind == kind)
			tp_vici_add(request, NULL, credentials->each[i].bytes);
	tp_vici_close_list(request);
}

static void add_local(struct tp_vici_request *request, const struct tp_tunnel_config *tunnel,
		      const struct tp_credentials *credentials)
{
	const struct tp_ike_config *ike = tunnel->ike;

	tp_vici_open_section(request, "local");
	tp_vici_print(request, "auth", ike->certificate ? "pubkey" : "psk");
	if (ike->certificate)
		add_certificates(request, "certs", credentials, TP_CERTIFICATE);
	if (ike->local_id || !ike->certificate)
		tp_vici_print(request, "id", "%s",
			      ike->local_id ?: tp_address_text(tunnel->local).text);
	tp_vici_close_section(request);
}

/* charon trusts the authorities of all tunnels, so `cacerts` narrows that to this one's. */
static void add_remote(struct tp_vici_request *request, const struct tp_tunnel_config *tunnel,
		       const struct tp_credentials *credentials)
{
	const struct tp_ike_config *ike = tunnel->ike;
	const char *signatures =
		ike->allows_legacy
			? "pubkey"
			: "pubkey-sha256-sha384-sha512-identity-rsa/pss-sha256-sha384-sha512";

	tp_vici_open_section(request, "remote");
	tp_vici_print(request, "auth", "%s", ike->certificate ? signatures : "psk");
	tp_vici_print(request, "id", "%s", ike->peer_id ?: tp_address_text(tunnel->peer).text);
	if (ike->certificate)
		add_certificates(request, "cacerts", credentials, TP_AUTHORITY);
	if (ike->needs_revocation_status)
		tp_vici_print(request, "revocation", "strict");
	tp_vici_close_section(request);
}

static void add_timers(struct tp_vici_request *request, const struct tp_ike_config *ike)
{
	tp_vici_print(request, "rekey_time", "%u", ike->lifetime_s);
	tp_vici_print(request, "over_time", "%u", grace_s(ike->lifetime_s));
	tp_vici_print(request, "rand_time", "%u", ike->lifetime_s / 10);
	tp_vici_print(request, "dpd_delay", "%u", ike->dead_peer_s);
	if (ike->version == 1 && ike->dead_peer_s != 0)
		tp_vici_print(request, "dpd_timeout", "%u", ike->dead_peer_s + ANSWER_S);
}

static bool are_same_identity(const char *a, struct tp_address a_otherwise, const char *b,
			      struct tp_address b_otherwise)
{
	return a && b ? strcmp(a, b) == 0 : !a && !b && tp_address_equal(a_otherwise, b_otherwise);
}

/* A certificate's file stands for its subject. */
bool tp_are_twins(const struct tp_tunnel_config *a, const struct tp_tunnel_config *b)
{
	return are_same_identity(a->ike->peer_id, a->peer, b->ike->peer_id, b->peer) &&
	       are_same_identity(a->ike->local_id ?: a->ike->certificate, a->local,
				 b->ike->local_id ?: b->ike->certificate, b->local);
}

struct tp_vici_request tp_request_connection(const struct tp_tunnel_config *tunnel,
					     const struct tp_credentials *credentials,
					     uint32_t connection, bool has_twin)
{
	struct tp_vici_request request = tp_vici_begin("load-conn");
	char name[sizeof("4294967295")];

	snprintf(name, sizeof(name), "%u", connection);
	tp_vici_open_section(&request, name);
	tp_vici_print(&request, "version", "%u", tunnel->ike->version);
	add_list_of_one(&request, "local_addrs", tp_address_text(tunnel->local).text);
	add_list_of_one(&request, "remote_addrs",
			tunnel->has_peer ? tp_address_text(tunnel->peer).text : "%any");
	tp_vici_print(&request, "if_id_in", "%u", connection);
	tp_vici_print(&request, "if_id_out", "%u", connection | TP_OUTBOUND_IF_ID);
	tp_vici_print(&request, "unique", has_twin ? "never" : "no");
	tp_vici_print(&request, "mobike", "no");
	tp_vici_print(&request, "send_cert", "always");
	add_ike_proposals(&request, tunnel->ike);
	add_timers(&request, tunnel->ike);
	add_local(&request, tunnel, credentials);
	add_remote(&request, tunnel, credentials);
	tp_vici_open_section(&request, "children");
	for (unsigned child = 0; child < tp_child_count(tunnel); child++)
		add_child(&request, tunnel, child);
	tp_vici_close_section(&request);
	tp_vici_close_section(&request);
	return request;
}

struct tp_vici_request tp_request_credential(const struct tp_credential *credential)
{
	bool is_key = credential->kind == TP_PRIVATE_KEY;
	struct tp_vici_request request = tp_vici_begin(is_key ? "load-key" : "load-cert");

	tp_vici_print(&request, "type", is_key ? "any" : "x509");
	if (credential->kind == TP_AUTHORITY)
		tp_vici_print(&request, "flag", "ca");
	tp_vici_add(&request, "data", credential->bytes);
	return request;
}

struct tp_vici_request tp_request_unloading(uint32_t connection)
{
	struct tp_vici_request request = tp_vici_begin("unload-conn");

	tp_vici_print(&request, "name", "%u", connection);
	return request;
}

struct tp_vici_request tp_request_termination(uint32_t connection)
{
	struct tp_vici_request request = tp_vici_begin("terminate");

	tp_vici_print(&request, "ike", "%u", connection);
	tp_vici_print(&request, "force", "yes");
	tp_vici_print(&request, "timeout", "-1");
	return request;
}
