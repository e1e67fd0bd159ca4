/* Who has which address, as it is stored in DIR/sign-ins.json. turnpiked alone writes the file,
 * which may hold sign-ins that have lapsed. The addresses are those of the default router.
 *
 * Ownership: the sign-ins own all of their texts. Times are Unix times, in seconds. */
#pragma once

#include "base/address.h"
#include "base/error.h"
#include "config/access.h"

enum {
	TP_MAX_SIGN_INS = 65536,
	TP_MAX_USER_GROUPS = 1024,
};

struct tp_sign_in {
	struct tp_address address;
	const char *user; /* Folded. */
	struct tp_name_set groups;
	const char *source; /* Who vouched for it, such as "radius". */
	int64_t since, until;
};

/* It starts zeroed. */
struct tp_sign_ins {
	struct tp_sign_in *items;
	size_t count, capacity;
	struct _GStringChunk *texts;
};

/* No file means nobody. A read that fails leaves `sign_ins` empty. */
bool tp_sign_ins_read(const char *state_dir, struct tp_sign_ins *sign_ins, struct tp_error *error);
bool tp_sign_ins_write(const char *state_dir, const struct tp_sign_ins *sign_ins,
		       struct tp_error *error);
void tp_sign_ins_clear(struct tp_sign_ins *sign_ins);

/* Adds a copy. No other may have its address. */
void tp_sign_ins_append(struct tp_sign_ins *sign_ins, const struct tp_sign_in *sign_in);
