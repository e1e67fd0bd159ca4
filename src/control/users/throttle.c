#include "control/users/throttle.h"

#include "base/heap.h"

#include <glib.h>
#include <sodium.h>

enum {
	CELLS = 1 << 16,
	ADDRESS_BURST = 10,
	ADDRESS_COST_MS = 20000,
	NAME_BURST = 5,
	NAME_COST_MS = 5000,
};

/* A cell holds the time by which its attempts are paid off. */
struct tp_throttle {
	uint8_t key[crypto_shorthash_KEYBYTES];
	uint64_t addresses[CELLS], names[CELLS];
	uint64_t trusted[CELLS]; /* Hashes of an address with a name. */
};

struct tp_throttle *tp_throttle_create(void)
{
	struct tp_throttle *throttle = tp_allocate(1, sizeof(*throttle));

	crypto_shorthash_keygen(throttle->key);
	return throttle;
}

void tp_throttle_destroy(struct tp_throttle *throttle)
{
	free(throttle);
}

static uint64_t hash(const struct tp_throttle *throttle, const char *address, const char *name)
{
	g_autofree char *text = g_strconcat(address, " ", name, NULL);
	uint64_t value;

	crypto_shorthash((uint8_t *)&value, (const uint8_t *)text, strlen(text), throttle->key);
	return value;
}

/* Servers overlook a realm, as in bob@x and x\bob, and also blanks and invisible characters. So
 * only the letters and digits of the bare name count. */
static uint64_t hash_of_name(const struct tp_throttle *throttle, const char *name)
{
	g_autoptr(GString) letters = g_string_new("");

	for (; *name != '\0' && *name != '@'; name = g_utf8_next_char(name))
		if (*name == '\\')
			g_string_truncate(letters, 0);
		else if (g_unichar_isalnum(g_utf8_get_char(name)))
			g_string_append_unichar(letters, g_utf8_get_char(name));
	return hash(throttle, "", letters->str);
}

static uint64_t wait_ms(uint64_t paid_ms, uint64_t now_ms, uint64_t burst, uint64_t cost_ms)
{
	uint64_t credit_ms = now_ms + (burst - 1) * cost_ms;

	return paid_ms > credit_ms ? paid_ms - credit_ms : 0;
}

unsigned tp_throttle_charge(struct tp_throttle *throttle, struct tp_address address,
			    const char *name, uint64_t now_ms, struct tp_charge *charge)
{
	uint64_t pair = hash(throttle, tp_address_text(address).text, name);
	bool is_trusted = throttle->trusted[pair % CELLS] == pair;

	if (address.family == TP_IPV6)
		address.value &= ~(tp_u128)UINT64_MAX;

	uint64_t network = hash(throttle, tp_address_text(address).text, "");

	charge->address = &throttle->addresses[(is_trusted ? pair : network) % CELLS];
	charge->name = &throttle->names[(is_trusted ? pair : hash_of_name(throttle, name)) % CELLS];

	uint64_t for_address = wait_ms(*charge->address, now_ms, ADDRESS_BURST, ADDRESS_COST_MS);
	uint64_t for_name = wait_ms(*charge->name, now_ms, NAME_BURST, NAME_COST_MS);

	if (for_address > 0 || for_name > 0)
		return (unsigned)((MAX(for_address, for_name) + 999) / 1000);
	*charge->address = MAX(*charge->address, now_ms) + ADDRESS_COST_MS;
	*charge->name = MAX(*charge->name, now_ms) + NAME_COST_MS;
	return 0;
}

void tp_throttle_refund(struct tp_charge charge, unsigned attempts)
{
	*charge.address -= MIN(*charge.address, (uint64_t)attempts * ADDRESS_COST_MS);
	*charge.name -= MIN(*charge.name, (uint64_t)attempts * NAME_COST_MS);
}

void tp_throttle_trust(struct tp_throttle *throttle, struct tp_address address, const char *name)
{
	uint64_t pair = hash(throttle, tp_address_text(address).text, name);

	throttle->trusted[pair % CELLS] = pair;
}
