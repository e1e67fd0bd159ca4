/* What has been used up, kept in the state folder so that a restart does not use it again: nonces,
 * and the sequence numbers of manual keys.
 *
 * A nonce is a member of a cluster (4 bits), a core (6) and that core's count (54), so it never
 * repeats under any key. Counting starts above both what the file has reserved and the calendar, in
 * steps of 128 ns. Either would do, so it survives the loss of the file or a clock that is set
 * back.
 *
 * Ownership: housekeeping. */
#pragma once

#include "vpn/terms.h"

enum {
	TP_NONCE_COUNT_BITS = 54,
	TP_NONCE_CORE_BITS = 6,
};

/* Without a folder it keeps nothing. A file that is damaged is logged, and counts as empty. */
struct tp_ledger *tp_ledger_open(const char *state_dir, uint64_t unix_ms);
void tp_ledger_close(struct tp_ledger *ledger);

uint64_t tp_ledger_first_nonce(const struct tp_ledger *ledger, unsigned member, unsigned core);
/* Says how far a core has come. True means that more must be reserved, by saving. */
bool tp_ledger_note_nonce(struct tp_ledger *ledger, uint64_t nonce);
/* Once the cores have stopped. So a clean restart does not run ahead of the calendar. */
void tp_ledger_release_nonces(struct tp_ledger *ledger, uint64_t highest_count);

/* For a manual SA; 0 if it is new. */
uint64_t tp_ledger_sequence(const struct tp_ledger *ledger, const struct tp_sa_terms *terms);
void tp_ledger_note_sequence(struct tp_ledger *ledger, const struct tp_sa_terms *terms,
			     uint64_t sequence);

/* Writes the file if anything has changed. A failure is logged once, and tried again next time. */
void tp_ledger_save(struct tp_ledger *ledger);

static inline uint64_t tp_nonce_count(uint64_t nonce)
{
	return nonce & ((UINT64_C(1) << TP_NONCE_COUNT_BITS) - 1);
}

/* For an IP header. It counts up on each core, and the cores start far apart in 16 bits too. */
static inline uint32_t tp_nonce_identifier(uint64_t nonce)
{
	return (uint32_t)(nonce + (nonce >> TP_NONCE_COUNT_BITS) * UINT32_C(0x9e3779b9));
}
