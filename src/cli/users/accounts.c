/* turnpike account and show accounts. Passwords are hashed here, so turnpiked never waits for that.
 */
#include "base/heap.h"
#include "base/log.h"
#include "base/text_file.h"
#include "cli/query.h"
#include "cli/show/rows.h"
#include "cli/text.h"
#include "cli/users/account_csv.h"
#include "cli/users/shared.h"
#include "cli/values.h"
#include "config/account.h"
#include "ipc/json_text.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

enum {
	MOST_CSV_BYTES = 64 << 20,
	PROGRESS_US = 200000,
	MOST_HASHERS = 16,
	MANY_PASSWORDS = 1000,
};

static void print_change(const json_t *result)
{
	tp_say("Accounts: %lld added, %lld changed, %lld removed. Signed out: %lld.",
	       tp_number_at(result, "added"), tp_number_at(result, "changed"),
	       tp_number_at(result, "removed"), tp_number_at(result, "signed-out"));
}

static enum tp_exit change(const struct tp_invocation *invocation, const char *method,
			   json_t *params)
{
	return tp_present(invocation, tp_report_warnings(tp_query(invocation, method, params)),
			  print_change);
}

/* Puts a hash in the place of the account's password. `left` counts down. */
static void hash_password(void *account, void *left)
{
	struct tp_password_hash hash;

	if (tp_password_hash(tp_text_at(account, "password"), &hash)) {
		json_object_del(account, "password");
		json_object_set_new(account, "password-hash", json_string(hash.text));
	}
	g_atomic_int_add((int *)left, -1);
}

static bool hash_passwords(json_t *accounts)
{
	int total = 0, left = 0;
	GThreadPool *pool = g_thread_pool_new(
		hash_password, &left, (int)MIN(g_get_num_processors(), MOST_HASHERS), true, NULL);
	size_t index;
	json_t *account;

	json_array_foreach (accounts, index, account) {
		if (!json_object_get(account, "password"))
			continue;
		total++;
		g_atomic_int_inc(&left);
		g_thread_pool_push(pool, account, NULL);
	}
	if (total >= MANY_PASSWORDS && !isatty(STDERR_FILENO))
		tp_log("hashing %d passwords, which takes a while", total);
	for (int open = total; total > 1 && open > 0 && isatty(STDERR_FILENO);) {
		g_usleep(PROGRESS_US);
		open = g_atomic_int_get(&left);
		fprintf(stderr, "\rHashed %d of %d passwords.%s", total - open, total,
			open > 0 ? "" : "\n");
	}
	g_thread_pool_free(pool, false, true);
	json_array_foreach (accounts, index, account) {
		if (json_object_get(account, "password")) {
			tp_log("there is not enough memory to hash a password");
			return false;
		}
	}
	return true;
}

/* Hashing may take minutes, which should not end in finding that no firewall runs. */
static enum tp_exit set_accounts(const struct tp_invocation *invocation, json_t *accounts)
{
	json_auto_t *reachable =
		tp_query(invocation, "accounts.list", json_pack("{si}", "limit", 1));

	if (!reachable || !hash_passwords(accounts))
		return TP_EXIT_FAILURE;

	json_t *params = tp_option_parameters(invocation);

	json_object_set(params, "accounts", accounts);
	return change(invocation, "accounts.set", params);
}

/* NULL if it is not UTF-8. */
static json_t *read_line(const char *prompt)
{
	char piped[4 * TP_LONGEST_PASSWORD] = "";
	char *line = isatty(STDIN_FILENO) ? getpass(prompt) : fgets(piped, sizeof(piped), stdin);
	json_t *text = line ? json_stringn(line, strcspn(line, "\r\n")) : NULL;

	if (line)
		explicit_bzero(line, strlen(line));
	return text;
}

static json_t *read_password(void)
{
	json_auto_t *password = read_line("Password: ");

	if (json_string_length(password) == 0 ||
	    json_string_length(password) > TP_LONGEST_PASSWORD) {
		tp_log("a password must be 1 to %d bytes of UTF-8", TP_LONGEST_PASSWORD);
		return NULL;
	}

	json_auto_t *again = isatty(STDIN_FILENO) ? read_line("Again: ") : json_incref(password);

	if (json_equal(password, again))
		return json_incref(password);
	tp_log("the two passwords differ");
	return NULL;
}

enum tp_exit tp_command_account_set(const struct tp_invocation *invocation)
{
	json_t *account = json_pack("{so so*}", "user", tp_json_string(invocation->operands[0]),
				    "groups", tp_groups_option(invocation));
	json_auto_t *accounts = json_pack("[o]", account);

	if (!tp_option_value(invocation, "--keep-password") &&
	    json_object_set_new(account, "password", read_password()) != 0)
		return TP_EXIT_FAILURE;
	return set_accounts(invocation, accounts);
}

enum tp_exit tp_command_account_remove(const struct tp_invocation *invocation)
{
	json_t *names = json_array();

	for (const char *const *operand = invocation->operands; *operand; operand++)
		json_array_append_new(names, tp_json_string(*operand));
	return change(invocation, "accounts.remove", json_pack("{so}", "users", names));
}

static json_t *read_file(const char *path, struct tp_error *error)
{
	size_t size;
	char *bytes = tp_file_contents(path, MOST_CSV_BYTES, &size, error);
	json_t *file = bytes ? tp_account_csv_read(bytes, size, error) : NULL;

	tp_free_wiped(bytes);
	return file;
}

enum tp_exit tp_command_account_import(const struct tp_invocation *invocation)
{
	const char *path = invocation->operands[0];
	struct tp_error error;
	json_auto_t *file = read_file(path, &error);

	if (!file) {
		tp_log("%s: %s", path, error.text);
		return TP_EXIT_FAILURE;
	}
	if (json_array_size(json_object_get(file, "ignored")) > 0) {
		char *titles = tp_list_at(file, "ignored");

		tp_log("%s: ignoring the columns %s", path, titles);
		free(titles);
	}
	return set_accounts(invocation, json_object_get(file, "accounts"));
}

static void print_accounts(const json_t *result)
{
	static const struct tp_field fields[] = {
		{{"USER", TP_LEFT}, .key = "user"},
		{{"CHANGED", TP_LEFT}, .key = "changed"},
		{{"GROUPS", TP_LEFT}, .key = "groups"},
		{.key = NULL},
	};

	tp_print_listing(result, "accounts", fields, "There is no account.");
}

enum tp_exit tp_command_show_accounts(const struct tp_invocation *invocation)
{
	return tp_present(invocation,
			  tp_query(invocation, "accounts.list", tp_option_parameters(invocation)),
			  print_accounts);
}
