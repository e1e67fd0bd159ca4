/* From the secret that people write to the key that the members use. */
#include "config/bounds.h"
#include "config/cluster.h"

#include <sodium.h>
#include <string.h>

/* Members of every version must derive the same key, so this never changes. */
static const char purpose[] = "turnpike cluster key 1";

static void derive(const char *name, const char *secret, struct tp_cluster_key *key)
{
	crypto_generichash_state state;

	crypto_generichash_init(&state, (const uint8_t *)purpose, sizeof(purpose),
				sizeof(key->bytes));
	crypto_generichash_update(&state, (const uint8_t *)name, strlen(name) + 1);
	crypto_generichash_update(&state, (const uint8_t *)secret, strlen(secret));
	crypto_generichash_final(&state, key->bytes, sizeof(key->bytes));
	sodium_memzero(&state, sizeof(state));
}

bool tp_cluster_read_key(const struct tp_cluster_config *cluster, const char *state_dir,
			 struct tp_cluster_key *key, struct tp_error *error)
{
	struct tp_secret secret;

	if (sodium_init() < 0)
		return tp_fail(error, "libsodium does not start");

	bool is_known = tp_secret_read(cluster->key, state_dir, "the cluster's key",
				       TP_MIN_SECRET_LENGTH, &secret, error);

	if (is_known)
		derive(cluster->name, secret.text, key);
	sodium_memzero(&secret, sizeof(secret));
	return is_known;
}
