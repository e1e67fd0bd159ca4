#include "config/account.h"

#include "base/heap.h"
#include "config/sign_in_file.h"
#include "config/user_name.h"

#include <glib.h>
#include <sodium.h>

enum {
	PASSES = 2,
	MEMORY_KIB = 19 << 10,
	MOST_PASSES = 10,
	MOST_MEMORY_KIB = 256 << 10,
};

bool tp_password_hash(const char *password, struct tp_password_hash *hash)
{
	return sodium_init() >= 0 &&
	       crypto_pwhash_str_alg(hash->text, password, strlen(password), PASSES,
				     (size_t)MEMORY_KIB << 10, crypto_pwhash_ALG_ARGON2ID13) == 0;
}

bool tp_password_matches(const char *password, const char *hash)
{
	return sodium_init() >= 0 &&
	       crypto_pwhash_str_verify(hash, password, strlen(password)) == 0;
}

static unsigned long cost(const char *hash, const char *label)
{
	const char *at = strstr(hash, label);

	return at ? strtoul(at + strlen(label), NULL, 10) : ULONG_MAX;
}

/* Asking whether it needs a rehash is libsodium's only way to parse one. */
bool tp_password_hash_is_fit(const char *hash)
{
	return hash && strlen(hash) < sizeof(struct tp_password_hash) &&
	       crypto_pwhash_str_needs_rehash(hash, PASSES, (size_t)MEMORY_KIB << 10) >= 0 &&
	       cost(hash, "$m=") <= MOST_MEMORY_KIB && cost(hash, ",t=") <= MOST_PASSES;
}

json_t *tp_user_name_json(const char *name)
{
	char *folded = name ? tp_user_name_fold(name) : NULL;
	json_t *text = json_string(folded);

	free(folded);
	return text;
}

static json_t *arranged(const json_t *names)
{
	struct tp_name_set set = {tp_allocate(json_array_size(names), sizeof(char *)),
				  json_array_size(names)};
	json_t *groups = json_array();

	for (size_t i = 0; i < set.count; i++)
		set.names[i] = json_string_value(json_array_get(names, i));
	tp_name_set_arrange(&set);
	for (size_t i = 0; i < set.count; i++)
		json_array_append_new(groups, json_string(set.names[i]));
	free(set.names);
	return groups;
}

json_t *tp_groups_fold(const json_t *groups, struct tp_error *error)
{
	json_auto_t *names = json_array();

	if ((groups && !json_is_array(groups)) || json_array_size(groups) > TP_MAX_USER_GROUPS) {
		tp_fail(error, "the groups must be a list of at most %d", TP_MAX_USER_GROUPS);
		return NULL;
	}
	for (size_t i = 0; i < json_array_size(groups); i++) {
		json_t *name = tp_user_name_json(json_string_value(json_array_get(groups, i)));

		if (json_array_append_new(names, name) != 0) {
			tp_fail(error, "a group's name must be " TP_USER_NAME_RULE);
			return NULL;
		}
	}
	return arranged(names);
}
