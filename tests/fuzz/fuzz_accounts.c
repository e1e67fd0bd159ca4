/* A CSV file of accounts is refused with a cause, or gives each user one way to sign in. */
#include "cli/users/account_csv.h"
#include "config/account.h"
#include "input.h"

void fuzz_start(void)
{
}

void fuzz_one(struct input input)
{
	struct tp_error error = {0};
	json_auto_t *file = tp_account_csv_read((const char *)input.bytes, input.size, &error);
	json_t *account;
	size_t index;

	assert_true((file == NULL) == (error.text[0] != '\0'));
	json_array_foreach (json_object_get(file, "accounts"), index, account) {
		const char *hash = json_string_value(json_object_get(account, "password-hash"));

		assert_true(json_string_length(json_object_get(account, "user")) > 0);
		assert_true(tp_password_hash_is_fit(hash) !=
			    (json_string_length(json_object_get(account, "password")) > 0));
	}
}
