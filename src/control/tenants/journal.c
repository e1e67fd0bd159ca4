#include "control/tenants/journal.h"

#include "base/heap.h"
#include "base/log.h"
#include "config/tenant.h"
#include "config/tenant_part.h"
#include "control/tenants/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

static const struct tp_revision_note by_firewall = {.user = "(firewall)"};

static bool holds(const struct tp_journal *journal, unsigned revision, const json_t *config)
{
	struct tp_error ignored;
	json_t *stored = revision ? tp_store_read(journal->folder, revision, &ignored) : NULL;
	bool is_equal = json_equal(stored, config);

	json_decref(stored);
	return is_equal;
}

/* The revision that has the fallback, which is stored if need be; or 0. */
static unsigned provide_fallback(const struct tp_journal *journal, json_t *fallback,
				 struct tp_error *error)
{
	const struct tp_head *head = &journal->head;
	unsigned usual = head->pending.revision ? head->pending.rollback_to : head->revision;

	return holds(journal, usual, fallback)
		       ? usual
		       : tp_store_commit(journal->folder, fallback, &by_firewall, error);
}

static bool append(struct tp_journal *journal, struct tp_tenant_part part,
		   struct tp_revision_note note, struct tp_error *error)
{
	struct tp_head *head = &journal->head;

	note.confirm_by = part.until;
	note.rollback_to = part.fallback ? provide_fallback(journal, part.fallback, error) : 0;
	if (part.fallback && note.rollback_to == 0)
		return false;
	head->revision = tp_store_commit(journal->folder, head->document, &note, error);
	head->pending = (struct tp_pending){part.fallback ? head->revision : 0, note.rollback_to,
					    part.until};
	return head->revision != 0;
}

static bool catch_up(struct tp_journal *journal, struct tp_tenant_part part,
		     const struct tp_revision_note *note, struct tp_error *error)
{
	struct tp_head *head = &journal->head;
	struct tp_error ignored;
	json_t *newest = tp_store_newest(journal->folder, &head->revision, &ignored);
	bool is_current = json_equal(newest, head->document);

	json_decref(newest);
	tp_store_pending(journal->folder, &head->pending, &ignored);
	if (is_current && head->pending.confirm_by == part.until)
		return true;
	if (!is_current || part.fallback)
		return append(journal, part, *note, error);
	head->pending = (struct tp_pending){0};
	return tp_store_confirm(journal->folder, head->revision, error);
}

bool tp_journal_open(struct tp_journal *journal, const char *state_dir, const struct tp_head *whole,
		     const char *tenant, const struct tp_revision_note *note,
		     struct tp_error *error)
{
	*journal = (struct tp_journal){
		.folder = tp_tenant_folder(state_dir, tenant),
		.head = {.document = tp_tenant_config_of(whole->document, tenant),
			 .is_valid = true},
	};
	if (!whole->is_valid || !tp_tenant_exists(whole->document, tenant))
		return tp_fail(error, "there is no tenant \"%s\"", tenant);
	if (!tp_tenant_folder_make(state_dir, tenant))
		return tp_fail(error, "cannot use %s: %s", journal->folder, strerror(errno));
	return catch_up(journal, tp_tenant_part_of(whole->document, tenant), note ?: &by_firewall,
			error);
}

void tp_journal_close(struct tp_journal *journal)
{
	json_decref(journal->head.document);
	free(journal->folder);
}

static void follow(const char *state_dir, const json_t *old, const struct tp_head *whole,
		   const char *tenant)
{
	struct tp_tenant_part before = tp_tenant_part_of(old, tenant);
	struct tp_tenant_part after = tp_tenant_part_of(whole->document, tenant);
	struct tp_journal journal;
	struct tp_error error;

	if (!old || (before.until == after.until && json_equal(before.config, after.config)))
		return;
	if (!tp_journal_open(&journal, state_dir, whole, tenant, NULL, &error))
		tp_log("the history of tenant %s is behind: %s", tenant, error.text);
	tp_journal_close(&journal);
}

void tp_journals_follow(const char *state_dir, const json_t *old, const struct tp_head *whole)
{
	char *path = tp_format("%s/" TP_TENANTS_FOLDER, state_dir);
	DIR *listing = whole->is_valid ? opendir(path) : NULL;

	free(path);
	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (entry->d_name[0] == '.' || entry->d_type == DT_REG)
			continue;
		/* A last write to its log can bring back the folder of one that has gone. */
		if (tp_tenant_exists(whole->document, entry->d_name) &&
		    (!old || tp_tenant_exists(old, entry->d_name)))
			follow(state_dir, old, whole, entry->d_name);
		else
			tp_tenant_folder_retire(state_dir, entry->d_name, whole->revision);
	}
	closedir(listing);
}
