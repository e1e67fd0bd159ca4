/* A tunnel's `manual` key. */
#include "config/tunnel_suite.h"

#include <sodium.h>
#include <string.h>

static const char *const direction_keys[] = {[TP_INBOUND] = "inbound", [TP_OUTBOUND] = "outbound"};

bool tp_read_manual_key(struct tp_secret_source source, const char *state_dir, uint8_t *key,
			size_t size, struct tp_error *error)
{
	struct tp_secret secret;
	size_t read = 0;

	if (!tp_secret_read(source, state_dir, "the key", 1, &secret, error)) {
		sodium_memzero(&secret, sizeof(secret));
		return false;
	}

	const char *digits = secret.text + (strncasecmp(secret.text, "0x", 2) == 0 ? 2 : 0);
	bool is_hex = sodium_hex2bin(key, size, digits, strlen(digits), " :", &read, NULL) == 0;

	sodium_memzero(&secret, sizeof(secret));
	return (is_hex && read == size) ||
	       tp_fail(error, "the key%s%s must be %zu hex digits", source.file ? " in " : "",
		       source.file ?: "", 2 * size);
}

static void load_key(const struct tp_loader *loader, const struct tp_node *node, size_t size,
		     struct tp_secret_source *source)
{
	uint8_t key[TP_LARGEST_INTEGRITY_KEY];
	struct tp_error error;

	if (tp_load_secret(loader, node, 1, source) && source->text &&
	    !tp_read_manual_key(*source, NULL, key, size, &error))
		tp_complain(node, "%s", error.text);
	sodium_memzero(key, sizeof(key));
}

static void load_keys(const struct tp_loader *loader, const struct tp_node *node,
		      const struct tp_suite_config *suite, struct tp_manual_keys *keys)
{
	const struct tp_cipher_facts *cipher = &tp_ciphers[suite->ciphers.each[0]];
	struct tp_node encryption = tp_node_get(node, "encryption-key");
	struct tp_node integrity = tp_node_get(node, "integrity-key");

	keys->spi = tp_node_setting(node, "spi");
	load_key(loader, &encryption, cipher->key_size, &keys->encryption);
	if (cipher->authenticates && integrity.value)
		tp_complain(&integrity, "this cipher checks integrity by itself");
	else if (!cipher->authenticates && !integrity.value && node->fits)
		tp_complain(node, "a CBC cipher needs the key \"integrity-key\"");
	else
		load_key(loader, &integrity, tp_integrities[suite->integrities.each[0]].key_size,
			 &keys->integrity);
}

static bool is_same(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

void tp_load_manual_keys(struct tp_loader *loader, const struct tp_node *node,
			 struct tp_suite_reader reader)
{
	struct tp_manual_config *manual = tp_storage_allocate(loader->storage, 1, sizeof(*manual));
	struct tp_tunnel_config *tunnel = reader.tunnel;
	const struct tp_secret_source *in = &manual->keys[TP_INBOUND].encryption,
				      *out = &manual->keys[TP_OUTBOUND].encryption;

	tunnel->manual = manual;
	tunnel->suite = (struct tp_suite_config){{{TP_AES256_GCM}, 1}, {{TP_SHA256}, 1}};
	tp_read_suite(reader, node->parent, &tunnel->suite);
	if (tunnel->suite.ciphers.count > 1 || tunnel->suite.integrities.count > 1)
		tp_complain(node->parent, "with manual keys there is one cipher, and one hash");
	manual->is_encapsulated = tp_node_setting(node, "encapsulate");
	for (unsigned i = 0; i < TP_ESP_DIRECTIONS; i++) {
		struct tp_node keys = tp_node_get(node, direction_keys[i]);
		struct tp_node spi = tp_node_get(&keys, "spi");

		load_keys(loader, &keys, &tunnel->suite, &manual->keys[i]);
		if (spi.fits && i == TP_INBOUND)
			tp_claim(&spi, "the inbound SPI %u", manual->keys[i].spi);
		else if (spi.fits)
			tp_claim(&spi, "the SPI %u of %s", manual->keys[i].spi,
				 tp_address_text(tunnel->peer).text);
	}
	if (is_same(in->text, out->text) || is_same(in->file, out->file))
		tp_complain(node, "each direction needs a key of its own, or the two ends could "
				  "repeat each other's nonces");
}
