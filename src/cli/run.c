/* turnpike run: claims the state folder, stores the configuration, and supervises the daemons. */
#include "base/log.h"
#include "cli/check.h"
#include "cli/commands.h"
#include "cli/supervisor.h"
#include "config/state_file.h"
#include "config/store.h"
#include "config/tenant_part.h"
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

static struct tp_state_file start_up_note(const char *state_dir)
{
	return (struct tp_state_file){state_dir, ".", .name = "start-up.json"};
}

static bool write_note(FILE *stream, const void *note)
{
	return json_dumpf(note, stream, JSON_COMPACT) == 0;
}

static bool is_noted(const char *state_dir, const json_t *note)
{
	struct tp_error ignored;
	FILE *stream;

	if (!tp_state_file_open(start_up_note(state_dir), &stream, &ignored) || !stream)
		return false;

	json_t *last = json_loadf(stream, 0, NULL);
	bool is_same = json_equal(last, note);

	fclose(stream);
	json_decref(last);
	return is_same;
}

static bool store_file(const char *state_dir, json_t *document, const json_t *newest,
		       struct tp_error *error)
{
	json_t *settled = tp_tenant_end_waits(newest, json_incref(document), false);
	bool is_stored = json_equal(settled, newest) || tp_store_add(state_dir, settled, error) > 0;

	json_decref(settled);
	return is_stored;
}

/* A new revision reaches the other member too, so a file that has not changed since the last start
 * must not undo the commits that either has made meanwhile. */
static bool settle_in_cluster(const char *state_dir, json_t *document, const json_t *newest,
			      struct tp_error *error)
{
	json_t *note = json_pack("{si sO}", "version", 1, "config", document);
	bool is_stored = json_equal(document, newest);
	bool settled = json_object_get(newest, "cluster") && is_noted(state_dir, note);

	if (!settled)
		settled = store_file(state_dir, document, newest, error) &&
			  tp_state_file_replace(start_up_note(state_dir), write_note, note, error);
	else if (!is_stored)
		tp_log("the file is as it was at the last start, so the cluster's later commits "
		       "stand");
	json_decref(note);
	return settled;
}

/* `document` is NULL to run what is stored. */
static bool settle_newest_revision(const char *state_dir, json_t *document, struct tp_error *error)
{
	unsigned revision;
	json_t *newest = tp_store_newest(state_dir, &revision, error);
	bool settled = newest != NULL;

	if (json_object_get(document, "cluster"))
		settled = settle_in_cluster(state_dir, document, newest, error);
	else if (document)
		settled = store_file(state_dir, document, newest, error);
	json_decref(newest);
	return settled;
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
