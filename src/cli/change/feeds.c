/* turnpike feed, block and unblock: the changes that need no commit. */
#include "base/log.h"
#include "cli/query.h"
#include "cli/show/views.h"
#include "cli/values.h"
#include "config/list_reader.h"
#include "ipc/json_text.h"
#include "ipc/upload.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void print_effect(const json_t *result)
{
	long long ended = tp_number_at(result, "ended");

	if (tp_flag_at(result, "applied"))
		tp_say("%lld session%s ended.", ended, tp_plural(ended));
	else
		puts("This is stored, but not yet in force: see `turnpike status`.");
}

static void print_feed_change(const json_t *result)
{
	long long entries = tp_number_at(result, "entries");
	long long forgotten = tp_number_at(result, "forgotten-edits");

	tp_print_skipped_lines(result);
	if (json_object_get(result, "added"))
		printf("Added %lld. ", tp_number_at(result, "added"));
	if (json_object_get(result, "removed"))
		printf("Removed %lld. ", tp_number_at(result, "removed"));
	if (forgotten > 0)
		printf("Forgot %lld earlier edit%s. ", forgotten, tp_plural(forgotten));
	printf("The feed has %lld %s. ", entries, entries == 1 ? "entry" : "entries");
	print_effect(result);
}

/* The options that are parameters, and the first operand under `key`. */
static json_t *parameters(const struct tp_invocation *invocation, const char *key)
{
	json_t *params = tp_option_parameters(invocation);

	json_object_set_new(params, key, tp_json_string(invocation->operands[0]));
	return params;
}

static enum tp_exit change_feed(const struct tp_invocation *invocation, const char *method,
				json_t *more)
{
	json_t *params = parameters(invocation, "name");

	json_object_update_new(params, more);
	return tp_present(invocation, tp_report_warnings(tp_query(invocation, method, params)),
			  print_feed_change);
}

static enum tp_exit load_from(const struct tp_invocation *invocation, int input)
{
	json_t *upload = tp_query(invocation, "feeds.upload", parameters(invocation, "name"));
	struct tp_error error;

	if (!upload)
		return TP_EXIT_FAILURE;
	if (tp_upload_fill(invocation->state_dir, tp_text_at(upload, "upload"), input,
			   TP_MAX_LIST_SIZE, &error))
		return change_feed(invocation, "feeds.load", upload);
	tp_log("%s: %s", invocation->operands[1], error.text);
	json_decref(upload);
	return TP_EXIT_FAILURE;
}

enum tp_exit tp_command_feed_load(const struct tp_invocation *invocation)
{
	const char *path = invocation->operands[1];
	int input = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

	if (input < 0) {
		tp_log("%s: cannot read it: %s", path, strerror(errno));
		return TP_EXIT_FAILURE;
	}

	enum tp_exit status = load_from(invocation, input);

	close(input);
	return status;
}

static json_t *entries_of(const struct tp_invocation *invocation)
{
	json_t *entries = json_array();

	for (const char *const *operand = invocation->operands + 1; *operand; operand++)
		json_array_append_new(entries, tp_json_string(*operand));
	return json_pack("{so}", "entries", entries);
}

enum tp_exit tp_command_feed_add(const struct tp_invocation *invocation)
{
	return change_feed(invocation, "feeds.add", entries_of(invocation));
}

enum tp_exit tp_command_feed_remove(const struct tp_invocation *invocation)
{
	return change_feed(invocation, "feeds.remove", entries_of(invocation));
}

enum tp_exit tp_command_feed_refresh(const struct tp_invocation *invocation)
{
	return change_feed(invocation, "feeds.refresh", json_object());
}

static void print_block(const json_t *result)
{
	const char *until = json_string_value(json_object_get(result, "until"));

	printf("%s is blocked until %s%s. ", tp_text_at(result, "address"),
	       until ? until : "it is unblocked",
	       tp_flag_at(result, "replaced") ? ", in place of its earlier block" : "");
	print_effect(result);
}

enum tp_exit tp_command_block(const struct tp_invocation *invocation)
{
	return tp_present(invocation,
			  tp_report_warnings(tp_query(invocation, "blocks.add",
						      parameters(invocation, "address"))),
			  print_block);
}

static void print_unblock(const json_t *result)
{
	if (json_is_string(json_object_get(result, "covered-by")))
		tp_say("The block of %s is lifted, but that of %s still bars it.",
		       tp_text_at(result, "address"), tp_text_at(result, "covered-by"));
	else
		tp_say("The block of %s is lifted.", tp_text_at(result, "address"));
	if (!tp_flag_at(result, "applied"))
		print_effect(result);
}

enum tp_exit tp_command_unblock(const struct tp_invocation *invocation)
{
	return tp_present(invocation,
			  tp_report_warnings(tp_query(invocation, "blocks.remove",
						      parameters(invocation, "address"))),
			  print_unblock);
}
