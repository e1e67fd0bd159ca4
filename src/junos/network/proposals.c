#include "junos/network/proposals.h"

#include "junos/values.h"

static const char ciphers[] =
	"3des-cbc=3des-cbc aes-128-cbc=aes128-cbc aes-192-cbc=aes192-cbc aes-256-cbc=aes256-cbc "
	"aes-128-gcm=aes128-gcm aes-192-gcm=aes192-gcm aes-256-gcm=aes256-gcm "
	"chacha20-poly1305=chacha20-poly1305";
static const char hashes[] =
	"md5=md5 sha1=sha1 sha-256=sha256 sha-384=sha384 sha-512=sha512 hmac-md5-96=md5 "
	"hmac-sha1-96=sha1 hmac-sha-256-128=sha256 hmac-sha-384=sha384 hmac-sha-512=sha512";
static const char groups[] =
	"group2=modp1024 group5=modp1536 group14=modp2048 group15=modp3072 group16=modp4096 "
	"group19=ecp256 group20=ecp384 group21=ecp521";

/* Without their proposals of DES, which is all that "basic" has. */
static const struct proposal_set {
	const char *name, *phase, *ciphers, *hashes, *group;
} sets[] = {
	{"standard", "ike", "aes128-cbc 3des-cbc", "sha1", "modp1024"},
	{"standard", "ipsec", "aes128-cbc 3des-cbc", "sha1", ""},
	{"compatible", "ike", "3des-cbc", "sha1 md5", "modp1024"},
	{"compatible", "ipsec", "3des-cbc", "sha1 md5", ""},
	{"suiteb-gcm-128", "ike", "aes128-cbc", "sha256", "ecp256"},
	{"suiteb-gcm-256", "ike", "aes256-cbc", "sha384", "ecp384"},
	{"prime-128", "ike", "aes128-gcm", "sha256", "ecp256"},
	{"prime-256", "ike", "aes256-gcm", "sha384", "ecp384"},
	{"suiteb-gcm-128 prime-128", "ipsec", "aes128-gcm", "", ""},
	{"suiteb-gcm-256 prime-256", "ipsec", "aes256-gcm", "", ""},
};

static void offer(json_t *keys, const char *key, const char *words)
{
	g_auto(GStrv) each = g_strsplit(words ?: "", " ", 0);

	for (char **word = each; *word; word++)
		if (!tp_srx_has(json_object_get(keys, key), *word))
			tp_srx_append(tp_srx_list(keys, key), *word);
}

static const char *algorithm(struct tp_srx_file *file, const char *table, struct tp_srx_node *name)
{
	const char *word = name ? tp_srx_look_up(file, table, name->word) : NULL;

	if (name && !word)
		tp_srx_lack(name, "Turnpike does not offer this algorithm");
	return word;
}

const char *tp_srx_group(struct tp_srx_file *file, struct tp_srx_node *name)
{
	return algorithm(file, groups, name);
}

static void offer_set(const struct tp_srx_node *phase, struct tp_srx_node *name, json_t *keys)
{
	for (const struct proposal_set *set = sets; set < sets + G_N_ELEMENTS(sets); set++) {
		if (tp_srx_among(name->word, set->name) && tp_srx_is(phase, set->phase)) {
			offer(keys, "encryption", set->ciphers);
			offer(keys, "integrity", set->hashes);
			offer(keys, "groups", set->group);
			return;
		}
	}
	tp_srx_lack(name, "Turnpike offers none of this set's algorithms");
}

unsigned tp_srx_proposals(struct tp_srx_file *file, const struct tp_srx_node *phase,
			  const struct tp_srx_node *policy, json_t *keys)
{
	struct tp_srx_node *set = tp_srx_value(file, policy, "proposal-set");
	unsigned lifetime = 0;

	if (set)
		offer_set(phase, set, keys);
	TP_SRX_EACH (name, tp_srx_take(file, policy, "proposals")) {
		struct tp_srx_node *proposal =
			tp_srx_child(file, tp_srx_peek(file, phase, "proposal"), name->word);

		if (!proposal)
			tp_srx_undefined(file, "proposal", name);
		if (tp_srx_peek(file, proposal, "protocol ah")) {
			tp_srx_lack(proposal, "Turnpike has no AH");
			continue;
		}
		offer(keys, "encryption",
		      algorithm(file, ciphers,
				tp_srx_value(file, proposal, "encryption-algorithm")));
		offer(keys, "integrity",
		      algorithm(file, hashes,
				tp_srx_value(file, proposal, "authentication-algorithm")));
		offer(keys, "groups", tp_srx_group(file, tp_srx_value(file, proposal, "dh-group")));
		lifetime = tp_srx_number(file, proposal, "lifetime-seconds", UINT32_MAX, lifetime);
		tp_srx_word(file, proposal, "protocol");
		tp_srx_word(file, proposal, "authentication-method");
		tp_srx_ignore_each(proposal, "description", "a tunnel lists its algorithms itself");
		tp_srx_lack(tp_srx_peek(file, proposal, "lifetime-kilobytes"),
			    "keys are renewed by time and by packets");
	}
	return lifetime;
}

bool tp_srx_names_legacy(const json_t *keys)
{
	const json_t *integrity = json_object_get(keys, "integrity"),
		     *offered = json_object_get(keys, "groups");

	return tp_srx_has(json_object_get(keys, "encryption"), "3des-cbc") ||
	       tp_srx_has(integrity, "sha1") || tp_srx_has(integrity, "md5") ||
	       tp_srx_has(offered, "modp1024") || tp_srx_has(offered, "modp1536");
}
