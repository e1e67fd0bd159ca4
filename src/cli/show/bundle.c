/* turnpike support-bundle. It is wanted most when something is broken, so it gathers what it can
 * and says what is missing. */
#include "base/heap.h"
#include "base/log.h"
#include "cli/doctor/doctor.h"
#include "cli/private_file.h"
#include "cli/query.h"
#include "cli/text.h"
#include "config/redact.h"
#include "config/store.h"
#include "ipc/json_text.h"

#include <errno.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
	PATIENCE_MS = 15000,
	LISTED = 200,
};

static const struct part {
	const char *name, *method;
	bool needs_dataplane, takes_limit, needs_cluster;
} parts[] = {
	{"status", .method = "status.get"},
	{"config", .method = "config.get"},
	{"history", "config.history", .takes_limit = true},
	{"cores", .method = "cores.list"},
	{"drops", .method = "drops.list"},
	{"feeds", .method = "feeds.list"},
	{"blocks", .method = "blocks.list"},
	{"recent-drops", "drops.recent", .needs_dataplane = true, .takes_limit = true},
	{"cluster", "cluster.get", .needs_dataplane = true, .needs_cluster = true},
	{"ports", "ports.list", .needs_dataplane = true},
	{"interfaces", "interfaces.list", .needs_dataplane = true},
	{"routes", "routes.list", .needs_dataplane = true},
	{"neighbors", "neighbors.list", .needs_dataplane = true},
	{"policies", "policies.list", .needs_dataplane = true},
	{"pools", "pools.list", .needs_dataplane = true},
	{"tunnels", "tunnels.list", .needs_dataplane = true},
	{"rules", "rules.get", .needs_dataplane = true},
	{"talkers", "sessions.top", .needs_dataplane = true, .takes_limit = true},
	{"sessions", "sessions.list", .needs_dataplane = true, .takes_limit = true},
};

static json_t *ask_for(const struct part *part, const char *state_dir, const json_t *status,
		       struct tp_error *error)
{
	const char *state = tp_text_at(json_object_get(status, "dataplane"), "state");

	if (part->needs_dataplane && strcmp(state, "forwarding") != 0) {
		tp_fail(error, "the data plane is %s", status ? state : "out of reach");
		return NULL;
	}
	return tp_query_quietly(state_dir, part->method,
				part->takes_limit ? json_pack("{si}", "limit", LISTED) : NULL,
				PATIENCE_MS, error);
}

/* Without turnpiked, the revisions are still there for whoever may read them. */
static json_t *read_stored(const struct part *part, const char *state_dir)
{
	struct tp_error ignored;
	unsigned revision = 0;

	if (strcmp(part->name, "history") == 0)
		return json_pack("{so}", "revisions",
				 tp_store_history(state_dir, LISTED, &ignored));
	if (strcmp(part->name, "config") != 0)
		return NULL;

	json_t *config = tp_store_newest(state_dir, &revision, &ignored);

	return json_pack("{si so}", "revision", (int)revision, "config", config);
}

static json_t *describe_system(void)
{
	struct utsname names = {0};

	uname(&names);
	return json_pack("{so so si}", "kernel", tp_json_string(names.release), "machine",
			 tp_json_string(names.machine), "cpus", (int)sysconf(_SC_NPROCESSORS_ONLN));
}

static void add_findings(json_t *bundle, json_t *missing, const char *state_dir)
{
	struct tp_error error;
	json_t *report = tp_examine(&(struct tp_patient){.state_dir = state_dir}, &error);

	if (report)
		json_object_set_new(bundle, "doctor", tp_redact(report));
	else
		json_object_set_new(missing, "doctor", tp_json_string(error.text));
	json_decref(report);
}

static json_t *gather(const char *state_dir, const char *time_text)
{
	json_t *missing = json_object(), *drop;
	json_t *bundle = json_pack("{ss ss so so}", "version", TP_VERSION, "time", time_text,
				   "system", describe_system(), "missing", missing);
	size_t index;

	for (const struct part *part = parts; part < parts + TP_COUNT(parts); part++) {
		const json_t *status = json_object_get(bundle, "status");
		struct tp_error error;

		if (part->needs_cluster && !json_is_object(json_object_get(status, "cluster")))
			continue;

		json_t *result = ask_for(part, state_dir, status, &error);

		if (!result)
			result = read_stored(part, state_dir);
		if (result)
			json_object_set_new(bundle, part->name, tp_redact(result));
		else
			json_object_set_new(missing, part->name, tp_json_string(error.text));
		json_decref(result);
	}
	json_array_foreach (json_object_get(json_object_get(bundle, "recent-drops"), "drops"),
			    index, drop)
		json_object_del(drop, "data");
	add_findings(bundle, missing, state_dir);
	return bundle;
}

static bool save(const json_t *bundle, const char *path)
{
	FILE *file = tp_open_private(path);

	if (!file)
		return false;
	tp_write_document(file, bundle);

	bool has_failed = ferror(file);

	if (fclose(file) == 0 && !has_failed)
		return true;
	tp_log("cannot write %s: %s", path, strerror(errno));
	return false;
}

static void print_receipt(const json_t *receipt)
{
	const char *name;
	json_t *cause;

	tp_say("Wrote %s. It has addresses and names, but no secrets or packet contents.",
	       tp_text_at(receipt, "file"));
	json_object_foreach (json_object_get(receipt, "missing"), name, cause)
		tp_say("It is missing %s: %s", name, json_string_value(cause));
}

enum tp_exit tp_command_support_bundle(const struct tp_invocation *invocation)
{
	const char *path = tp_option_value(invocation, "--out");
	char time_text[32], default_path[64];
	struct tm now;

	gmtime_r(&(time_t){time(NULL)}, &now);
	strftime(time_text, sizeof(time_text), "%FT%TZ", &now);
	strftime(default_path, sizeof(default_path), "turnpike-support-%Y%m%dT%H%M%SZ.json", &now);
	if (!path)
		path = default_path;

	json_t *bundle = gather(invocation->state_dir, time_text);
	bool is_saved = save(bundle, path);

	if (is_saved && strcmp(path, "-") != 0)
		tp_present(invocation,
			   json_pack("{so sO}", "file", tp_json_string(path), "missing",
				     json_object_get(bundle, "missing")),
			   print_receipt);
	json_decref(bundle);
	return is_saved ? TP_EXIT_SUCCESS : TP_EXIT_FAILURE;
}
