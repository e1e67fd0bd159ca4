/* turnpike run: claims the state folder, stores the configuration, and supervises the daemons. */
#include "base/log.h"
#include "cli/check.h"
#include "cli/commands.h"
#include "cli/supervisor.h"
#include "config/store.h"
#include "ipc/shared.h"
#include "ipc/state_dir.h"

/* The daemons can also be started without this command, so their locks count too. */
static bool claim(const char *state_dir, struct tp_error *error)
{
	return tp_state_dir_create(state_dir, error) &&
	       tp_state_dir_lock(state_dir, "turnpike", error) &&
	       tp_state_dir_check_free(state_dir, "turnpike-dp", error) &&
	       tp_state_dir_check_free(state_dir, "turnpiked", error);
}

/* `document` is NULL to run what is stored. */
static bool settle_newest_revision(const char *state_dir, json_t *document, struct tp_error *error)
{
	unsigned revision;
	json_t *newest = tp_store_newest(state_dir, &revision, error);
	bool settled = document ? json_equal(document, newest) : newest != NULL;

	json_decref(newest);
	return settled || (document && tp_store_add(state_dir, document, error) > 0);
}

static bool prepare(const char *state_dir, const char *config_path)
{
	struct tp_problems problems = {0};
	json_t *document = config_path ? tp_read_valid_config(config_path, &problems) : NULL;
	struct tp_error error;

	tp_problems_clear(&problems);
	if (config_path && !document)
		return false;

	bool prepared =
		claim(state_dir, &error) && settle_newest_revision(state_dir, document, &error);

	if (!prepared)
		tp_log("%s", error.text);
	json_decref(document);
	return prepared;
}

enum tp_exit tp_command_run(const struct tp_invocation *invocation)
{
	if (!prepare(invocation->state_dir, invocation->operands[0]))
		return TP_EXIT_FAILURE;
	/* What is left may even be from a deleted folder whose inode this one has taken over. */
	tp_shared_remove_abandoned(invocation->state_dir);

	bool stopped_on_request = tp_supervise(invocation->state_dir);

	tp_shared_remove_abandoned(invocation->state_dir);
	return stopped_on_request ? TP_EXIT_SUCCESS : TP_EXIT_FAILURE;
}
