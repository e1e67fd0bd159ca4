/* The configuration's version is the stamp of the last change, and what has become of that change.
 * Neither an expiry nor a confirmation makes a stamp: both members expire a commit on their own,
 * and must then agree, and a confirmation on one outranks an expiry on the other. A tenant's
 * expiry leaves the version as it is: its deadline is in the document that both have.
 *
 * The ledger names the revision that the version stands for. A later revision that turnpiked finds
 * at its start was stored by `turnpike run`, or just before a crash. */
#include "base/heap.h"
#include "base/log.h"
#include "control/cluster/ledger.h"
#include "control/cluster/topics.h"
#include "control/commit.h"
#include "control/parameters.h"

#include <string.h>
#include <sys/param.h>

#define LEDGER "configuration.json"
#define FROM_PEER "from member "

enum fate {
	AS_MADE,
	EXPIRED,
	CONFIRMED,
};

/* The ledger */

struct entry {
	const char *state_dir;
	json_t *contents;
};

static void write_entry(void *argument)
{
	struct entry *entry = argument;

	tp_ledger_write(entry->state_dir, LEDGER, entry->contents);
	json_decref(entry->contents);
	free(entry);
}

/* From now on the version stands for the head. */
static void record(struct tp_replica *replica)
{
	struct tp_control *control = replica->control;
	struct tp_shared_config *config = &replica->config;
	struct entry *entry = tp_allocate(1, sizeof(*entry));

	tp_loop_worker_release(control->admin_worker, config->head.document);
	config->head = tp_head_share(&control->head);
	*entry = (struct entry){
		control->state_dir,
		json_pack("{sI sb so sI}", "revision", (json_int_t)config->head.revision, "waits",
			  config->head.pending.revision != 0, "version",
			  tp_version_to_json(config->version), "basis", config->basis),
	};
	tp_loop_worker_add(control->admin_worker, write_entry, NULL, entry);
	tp_exchange_review(replica->exchange);
}

static void read_ledger(struct tp_replica *replica)
{
	struct tp_shared_config *config = &replica->config;
	json_t *ledger = tp_ledger_read(replica->control->state_dir, LEDGER);

	config->head.revision = (unsigned)json_integer_value(json_object_get(ledger, "revision"));
	if (json_is_true(json_object_get(ledger, "waits")))
		config->head.pending.revision = config->head.revision;
	config->basis = tp_stamp_from_json(json_object_get(ledger, "basis"));
	config->version = (struct tp_version){-tp_stamp_after(0, replica->member), AS_MADE};
	if (config->head.revision > 0)
		config->version = tp_version_from_json(json_object_get(ledger, "version"));
	config->is_open = true;
	json_decref(ledger);
}

/* This member's own changes */

static void stamp_change(struct tp_replica *replica)
{
	struct tp_shared_config *config = &replica->config;

	config->version = (struct tp_version){
		tp_stamp_after(config->version.major, replica->member), AS_MADE};
}

static bool was_confirmed(const struct tp_head *before, const struct tp_head *now)
{
	return before->revision == now->revision && before->pending.revision &&
	       !now->pending.revision;
}

/* NULL, or a new reference to what the history says of the newest revision if that is this one. */
static json_t *describe_revision(const char *state_dir, unsigned revision)
{
	struct tp_error ignored;
	json_t *history = tp_store_history(state_dir, 1, &ignored);
	json_t *newest = json_array_get(history, 0);

	newest =
		tp_number_parameter(newest, "revision", 0) == revision ? json_incref(newest) : NULL;
	json_decref(history);
	return newest;
}

static bool is_tenants_expiry(const json_t *revision)
{
	const char *comment = tp_text_parameter(revision, "comment") ?: "";

	return json_object_get(revision, "tenant") &&
	       strncmp(comment, TP_TENANT_EXPIRY_WORDS, strlen(TP_TENANT_EXPIRY_WORDS)) == 0;
}

static void explain_revision(struct tp_replica *replica, const json_t *revision)
{
	const char *comment = tp_text_parameter(revision, "comment") ?: "";
	struct tp_version *version = &replica->config.version;

	if (replica->config.head.pending.revision && strstr(comment, TP_EXPIRY_WORDS))
		version->minor = EXPIRED;
	/* What came from the peer is fetched again, and a start-up file stays a mere beginning. */
	else if (strncmp(comment, FROM_PEER, strlen(FROM_PEER)) != 0 && version->major > 0)
		stamp_change(replica);
}

/* The newest of them decides, apart from tenants' expiries. */
static void explain_unrecorded_revisions(struct tp_replica *replica)
{
	const struct tp_control *control = replica->control;
	unsigned recorded = replica->config.head.revision, newest = control->head.revision;
	size_t count = recorded > 0 && newest > recorded ? newest - recorded : 1, index = 0;
	struct tp_error ignored;
	json_t *history = tp_store_history(control->state_dir, count, &ignored);

	while (is_tenants_expiry(json_array_get(history, index)))
		index++;
	if (index < count)
		explain_revision(replica, json_array_get(history, index));
	json_decref(history);
}

void tp_config_topic_open(struct tp_replica *replica)
{
	const struct tp_head *head = &replica->control->head;
	struct tp_shared_config *config = &replica->config;

	if (config->is_open || !tp_lane_is_free(replica->control->changes))
		return;
	read_ledger(replica);
	if (config->head.revision != head->revision)
		explain_unrecorded_revisions(replica);
	else if (was_confirmed(&config->head, head))
		config->version.minor = CONFIRMED;
	record(replica);
}

void tp_replica_note_change(struct tp_replica *replica, enum tp_change_kind kind)
{
	if (!tp_replica_is_active(replica))
		return;

	const struct tp_head *head = &replica->control->head;
	struct tp_shared_config *config = &replica->config;

	if (!config->is_open)
		read_ledger(replica);
	if (was_confirmed(&config->head, head))
		config->version.minor = CONFIRMED;
	else if (config->head.revision == head->revision)
		return;
	else if (kind == TP_CHANGE_EXPIRE)
		config->version.minor = EXPIRED;
	else if (kind == TP_CHANGE_TENANT_EXPIRE)
		explain_unrecorded_revisions(replica);
	else if (head->revision > 1) /* The first is a beginning, however it came. */
		stamp_change(replica);
	record(replica);
}

/* Parcels */

struct job {
	struct tp_replica *replica;
	struct tp_parcel *parcel;
	struct tp_shared_config config; /* For packing. */
	json_t *contents; /* For unpacking. */
};

static struct job *new_job(struct tp_replica *replica, struct tp_parcel *parcel)
{
	struct job *job = tp_allocate(1, sizeof(*job));

	job->replica = replica;
	job->parcel = parcel;
	return job;
}

static void end_job(void *argument)
{
	struct job *job = argument;

	tp_loop_worker_release(job->replica->control->admin_worker, job->contents);
	job->parcel->done(job->parcel);
	free(job);
}

/* The deadline travels as a length of time, because the clocks may differ. */
static bool add_deadline(struct job *job, json_t *contents)
{
	const struct tp_head *head = &job->config.head;
	json_t *fallback = tp_store_read(job->replica->control->state_dir,
					 head->pending.rollback_to, &job->parcel->error);
	json_int_t seconds = head->pending.confirm_by - time(NULL);

	if (!fallback)
		return false;
	if (seconds > 0)
		json_object_update_new(contents, json_pack("{so sI}", "fallback", fallback,
							   "confirm-seconds", MAX(seconds - 1, 1)));
	else
		json_object_update_new(contents,
				       json_pack("{so s[Ii] ss}", "config", fallback, "version",
						 job->config.version.major, EXPIRED, "comment",
						 "rollback: a commit " TP_EXPIRY_WORDS));
	return true;
}

static void pack(void *argument)
{
	struct job *job = argument;
	struct tp_head *head = &job->config.head;
	json_t *revision = describe_revision(job->replica->control->state_dir, head->revision);
	json_t *contents =
		json_pack("{so sI sO* ss* ss* ss*}", "version",
			  tp_version_to_json(job->config.version), "basis", job->config.basis,
			  "config", head->document, "user", tp_text_parameter(revision, "user"),
			  "comment", tp_text_parameter(revision, "comment"), "tenant",
			  tp_text_parameter(revision, "tenant"));

	if (!head->pending.revision || add_deadline(job, contents))
		tp_parcel_write_json(job->parcel, json_incref(contents));
	json_decref(contents);
	json_decref(revision);
	json_decref(head->document);
}

void tp_config_topic_pack(struct tp_replica *replica, struct tp_parcel *parcel)
{
	struct job *job = new_job(replica, parcel);

	job->config = replica->config;
	job->config.head = tp_head_share(&replica->config.head);
	tp_loop_worker_add(replica->control->admin_worker, pack, end_job, job);
}

static struct tp_version version_in(const struct job *job)
{
	return tp_version_from_json(json_object_get(job->contents, "version"));
}

/* Whether the peer made its change without knowing of this member's last. */
static bool displaces_own_change(const struct job *job)
{
	json_int_t own = job->replica->config.version.major;

	return own > 0 && tp_stamp_member(own) == job->replica->member &&
	       own != version_in(job).major &&
	       own > tp_stamp_from_json(json_object_get(job->contents, "basis"));
}

static void note_adoption(struct job *job)
{
	struct tp_replica *replica = job->replica;
	struct tp_shared_config *config = &replica->config;
	unsigned revision = replica->control->head.revision;

	if (revision != config->head.revision && displaces_own_change(job)) {
		config->losses++;
		tp_log("cluster: both members changed the configuration; that of member %s wins as "
		       "revision %u, and this member's stays in the history as revision %u",
		       replica->peer_name, revision, config->head.revision);
	} else if (revision != config->head.revision) {
		tp_log("cluster: revision %u is from member %s", revision, replica->peer_name);
	}
	config->version = version_in(job);
	/* A beginning that both members have outranks that of any member that is wiped later. */
	config->version.major = llabs(config->version.major);
	config->basis = config->version.major;
}

static void after_adoption(const struct tp_error *error, void *argument)
{
	struct job *job = argument;

	if (error)
		job->parcel->error = *error;
	else
		note_adoption(job);
	if (!error || job->replica->config.head.revision != job->replica->control->head.revision)
		record(job->replica);
	end_job(job);
}

static void take_turn(bool is_admitted, void *argument)
{
	struct job *job = argument;
	struct tp_replica *replica = job->replica;

	if (is_admitted && tp_version_is_newer(version_in(job), replica->config.version)) {
		const char *comment = tp_text_parameter(job->contents, "comment");
		char *text = tp_format(FROM_PEER "%s%s%s", replica->peer_name, comment ? ": " : "",
				       comment ? comment : "");

		json_object_set_new(job->contents, "comment", json_string(text));
		free(text);
		tp_commit_adopt(replica->control, job->contents, after_adoption, job);
		return;
	}
	if (is_admitted)
		tp_lane_leave(replica->control->changes);
	else
		tp_fail(&job->parcel->error, "other changes are taking too long");
	end_job(job);
}

static void parse(void *argument)
{
	struct job *job = argument;

	job->contents = tp_parcel_read_json(job->parcel);
	if (job->contents && !json_is_object(json_object_get(job->contents, "config")))
		tp_fail(&job->parcel->error, "what came has no configuration");
}

static void after_parsing(void *argument)
{
	struct job *job = argument;
	struct tp_control *control = job->replica->control;

	if (tp_parcel_has_failed(job->parcel) || control->is_stopping)
		end_job(job);
	else
		tp_lane_enter(control->changes, take_turn, job);
}

void tp_config_topic_unpack(struct tp_replica *replica, struct tp_parcel *parcel)
{
	tp_loop_worker_add(replica->control->admin_worker, parse, after_parsing,
			   new_job(replica, parcel));
}
