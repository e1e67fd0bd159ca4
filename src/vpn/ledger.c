#include "vpn/ledger.h"

#include "base/heap.h"
#include "base/limits.h"
#include "base/log.h"
#include "config/state_file.h"

#include <jansson.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
	VERSION = 1,
	NS_PER_COUNT = 128,
	/* Keys that have left the configuration are kept, for a rollback, until there are so many.
	 */
	MOST_SEQUENCES = 4 * TP_MAX_INTERFACES,
};

_Static_assert(TP_MAX_CORES <= 1 << TP_NONCE_CORE_BITS, "each core has nonces of its own");

static const uint64_t epoch_ms = UINT64_C(1767225600000); /* 2026 */
static const uint64_t count_mask = (UINT64_C(1) << TP_NONCE_COUNT_BITS) - 1;
static const uint64_t latest_start = count_mask - (count_mask >> 4); /* For a clock gone wild. */
static const uint64_t reserve = UINT64_C(1)
				<< 30; /* Minutes of a core's packets, or of the calendar. */

struct tp_ledger {
	const char *state_dir;
	uint64_t first_count, reserved_count;
	json_t *sequences; /* By fingerprint, the most recently noted last. */
	bool has_changed, has_failed;
};

struct fingerprint {
	char text[2 * crypto_generichash_BYTES_MIN + 1];
};

static struct tp_state_file file_of(const struct tp_ledger *ledger)
{
	return (struct tp_state_file){ledger->state_dir, ".", "tunnels.json", true};
}

static bool read_file(struct tp_ledger *ledger, struct tp_error *error)
{
	json_int_t nonces;
	json_t *sequences;
	FILE *stream;
	int version;

	if (!tp_state_file_open(file_of(ledger), &stream, error))
		return false;
	if (!stream)
		return true;

	json_t *contents = json_loadf(stream, 0, NULL);
	bool is_whole = json_unpack(contents, "{si sI so}", "version", &version, "nonces", &nonces,
				    "sequences", &sequences) == 0 &&
			version == VERSION && nonces >= 0 && (uint64_t)nonces <= count_mask &&
			json_object_update(ledger->sequences, sequences) == 0;

	if (is_whole)
		ledger->first_count = MAX(ledger->first_count, (uint64_t)nonces);
	json_decref(contents);
	fclose(stream);
	return is_whole ||
	       tp_state_file_fail(file_of(ledger), "is damaged, or of a later version", error);
}

struct tp_ledger *tp_ledger_open(const char *state_dir, uint64_t unix_ms)
{
	struct tp_ledger *ledger = tp_allocate(1, sizeof(*ledger));
	tp_u128 by_calendar = (tp_u128)(MAX(unix_ms, epoch_ms) - epoch_ms) * 1000000 / NS_PER_COUNT;
	struct tp_error error;

	ledger->state_dir = state_dir;
	ledger->first_count = (uint64_t)MIN(by_calendar, latest_start);
	ledger->sequences = json_object();
	if (state_dir && !read_file(ledger, &error))
		tp_log("%s; manual tunnels count from 1 again", error.text);
	tp_ledger_note_nonce(ledger, ledger->first_count);
	tp_ledger_save(ledger);
	return ledger;
}

void tp_ledger_close(struct tp_ledger *ledger)
{
	if (!ledger)
		return;
	json_decref(ledger->sequences);
	free(ledger);
}

uint64_t tp_ledger_first_nonce(const struct tp_ledger *ledger, unsigned member, unsigned core)
{
	return ((uint64_t)member << TP_NONCE_CORE_BITS | core) << TP_NONCE_COUNT_BITS |
	       ledger->first_count;
}

bool tp_ledger_note_nonce(struct tp_ledger *ledger, uint64_t nonce)
{
	uint64_t count = tp_nonce_count(nonce);

	if (count + reserve / 2 < ledger->reserved_count)
		return false;
	ledger->reserved_count = count + reserve;
	return ledger->has_changed = true;
}

void tp_ledger_release_nonces(struct tp_ledger *ledger, uint64_t highest_count)
{
	ledger->reserved_count = highest_count;
	ledger->has_changed = true;
}

static struct fingerprint fingerprint_of(const struct tp_sa_terms *terms)
{
	const uint32_t facts[] = {terms->spi, terms->direction, terms->has_extended_sequence};
	uint8_t hash[crypto_generichash_BYTES_MIN];
	struct fingerprint fingerprint;

	crypto_generichash(hash, sizeof(hash), (const uint8_t *)facts, sizeof(facts), terms->key,
			   sizeof(terms->key));
	sodium_bin2hex(fingerprint.text, sizeof(fingerprint.text), hash, sizeof(hash));
	return fingerprint;
}

uint64_t tp_ledger_sequence(const struct tp_ledger *ledger, const struct tp_sa_terms *terms)
{
	const json_t *noted = json_object_get(ledger->sequences, fingerprint_of(terms).text);

	return (uint64_t)MAX(json_integer_value(noted), 0);
}

void tp_ledger_note_sequence(struct tp_ledger *ledger, const struct tp_sa_terms *terms,
			     uint64_t sequence)
{
	struct fingerprint fingerprint = fingerprint_of(terms);

	json_object_del(ledger->sequences, fingerprint.text);
	if (json_object_size(ledger->sequences) >= MOST_SEQUENCES)
		json_object_del(ledger->sequences,
				json_object_iter_key(json_object_iter(ledger->sequences)));
	json_object_set_new(ledger->sequences, fingerprint.text,
			    json_integer((json_int_t)MIN(sequence, INT64_MAX)));
	ledger->has_changed = true;
}

static bool write_contents(FILE *stream, const void *contents)
{
	return json_dumpf(contents, stream, JSON_COMPACT) == 0 && fputc('\n', stream) != EOF;
}

void tp_ledger_save(struct tp_ledger *ledger)
{
	if (!ledger->has_changed || !ledger->state_dir)
		return;

	json_t *contents =
		json_pack("{si sI sO}", "version", VERSION, "nonces",
			  (json_int_t)ledger->reserved_count, "sequences", ledger->sequences);
	struct tp_error error;
	bool is_saved = tp_state_file_replace(file_of(ledger), write_contents, contents, &error);

	if (!is_saved && !ledger->has_failed)
		tp_log("%s; after a restart, only the clock keeps tunnels' nonces from repeating",
		       error.text);
	ledger->has_changed = ledger->has_failed = !is_saved;
	json_decref(contents);
}
