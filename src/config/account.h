/* What the command line and turnpiked must agree on about local accounts. Any thread may call. */
#pragma once

#include "base/error.h"

#include <jansson.h>

enum {
	TP_MAX_ACCOUNTS = 65536,
	TP_LONGEST_PASSWORD = 128, /* Bytes, as in RADIUS. */
};

#define TP_HASH_RULE \
	"an Argon2 hash such as $argon2id$v=19$m=19456,t=2,p=1$...$..., of at most 127 " \
	"characters, " \
	"256 MiB and 10 passes"

struct tp_password_hash {
	char text[128];
};

/* Argon2id with a new salt. Each of these two takes tens of milliseconds. */
bool tp_password_hash(const char *password, struct tp_password_hash *hash);
bool tp_password_matches(const char *password, const char *hash);
/* Whether it keeps TP_HASH_RULE. Takes NULL. */
bool tp_password_hash_is_fit(const char *hash);

/* A folded name as a new string, or NULL if `name` is NULL or breaks TP_USER_NAME_RULE. */
json_t *tp_user_name_json(const char *name);
/* A new array of folded names, sorted and each once, or NULL. `groups` may be NULL. */
json_t *tp_groups_fold(const json_t *groups, struct tp_error *error);
