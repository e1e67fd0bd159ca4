#include "inspect/rules/book.h"

#include "base/heap.h"
#include "inspect/rules/read/lines.h"
#include "inspect/rules/read/reader.h"
#include "inspect/rules/tests.h"

#include <stdlib.h>

enum {
	MAX_RULES = 500000 /* In all files, whether they load or not. */
};

/* A rule, and where it stands. */
struct entry {
	struct tp_rule rule;
	const char *file;
	unsigned line, serial;
	const char *refusal;
};

struct collector {
	struct tp_rule_reader reader;
	const char *file;
	struct entry *entries;
	size_t count, capacity;
};

static bool take_rule(void *context, char *text, unsigned line, struct tp_error *error)
{
	struct collector *collector = context;
	struct entry entry = {
		.rule.class_name = "", .file = collector->file, line, (unsigned)collector->count};
	struct tp_error reason;

	if (collector->count == MAX_RULES)
		return tp_fail(error, "there are more than %d rules", MAX_RULES);
	if (!text)
		tp_fail(&reason, "the rule is longer than %d bytes", TP_MAX_RULE_SIZE);
	if (!text || !tp_read_rule(&collector->reader, text, &entry.rule, &reason))
		entry.refusal = tp_keep_text(collector->reader.storage, reason.text);
	collector->entries = tp_grow(collector->entries, &collector->capacity, collector->count + 1,
				     sizeof(entry));
	collector->entries[collector->count++] = entry;
	return true;
}

static int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static uint64_t identity(const struct tp_rule *rule)
{
	return (uint64_t)rule->sid << 32 | rule->gid;
}

/* Of the entries with one identity, the one to keep comes first. */
static int compare_versions(const void *left, const void *right)
{
	const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
	int by_identity = order(identity(&a->rule), identity(&b->rule));
	int by_revision = order(b->rule.revision, a->rule.revision);

	return by_identity ? by_identity : by_revision ? by_revision : order(a->serial, b->serial);
}

static void refuse_duplicates(struct collector *collector)
{
	struct entry **sorted = tp_allocate(collector->count + 1, sizeof(struct entry *));
	size_t count = 0;

	for (size_t i = 0; i < collector->count; i++)
		if (!collector->entries[i].refusal)
			sorted[count++] = &collector->entries[i];
	qsort(sorted, count, sizeof(struct entry *), compare_versions);
	for (size_t i = 1, kept = 0; i < count; i++) {
		struct tp_error reason;

		if (identity(&sorted[i]->rule) != identity(&sorted[kept]->rule)) {
			kept = i;
			continue;
		}
		tp_fail(&reason, "%s:%u has the same sid, with rev %u", sorted[kept]->file,
			sorted[kept]->line, sorted[kept]->rule.revision);
		sorted[i]->refusal = tp_keep_text(collector->reader.storage, reason.text);
	}
	free(sorted);
}

static bool knows_classes(const struct collector *collector, const struct tp_rule_choice *choice,
			  const char *key, struct tp_error *error)
{
	for (size_t i = 0; i < choice->classes.count; i++)
		if (!tp_classes_find(&collector->reader.classes, choice->classes.items[i]))
			return tp_fail(error, "ips.%s names the unknown class \"%s\"", key,
				       choice->classes.items[i]);
	return true;
}

static bool is_chosen(const struct tp_rule_choice *choice, const struct tp_rule *rule)
{
	for (size_t i = 0; i < choice->classes.count; i++)
		if (strcasecmp(choice->classes.items[i], rule->class_name) == 0)
			return true;
	return tp_range_set_contains(&choice->sids, rule->sid);
}

static uint64_t precedence(const struct tp_rule *rule)
{
	return rule->action << 16 | (UINT8_MAX - rule->tests->mark_rank) << 8 | rule->priority;
}

static int compare_rules(const void *a, const void *b)
{
	int by_precedence = order(precedence(a), precedence(b));

	return by_precedence ? by_precedence : order(identity(a), identity(b));
}

static void fill(struct tp_rule_book *book, const struct collector *collector,
		 const struct tp_ips_config *config)
{
	size_t refusal_capacity = 0;

	book->rules = tp_allocate(collector->count + 1, sizeof(*book->rules));
	for (size_t i = 0; i < collector->count; i++) {
		const struct entry *entry = &collector->entries[i];
		struct tp_rule rule = entry->rule;

		if (is_chosen(&config->disabled, &rule)) {
			book->disabled_count++;
		} else if (entry->refusal) {
			book->refusals = tp_grow(book->refusals, &refusal_capacity,
						 book->refusal_count + 1, sizeof(*book->refusals));
			book->refusals[book->refusal_count++] = (struct tp_rule_refusal){
				entry->file, entry->line, rule.sid, entry->refusal};
		} else {
			if (rule.action == TP_RULE_ALERT && !rule.is_silent &&
			    is_chosen(&config->dropping, &rule))
				rule.action = TP_RULE_DROP;
			book->rules[book->rule_count++] = rule;
		}
	}
	qsort(book->rules, book->rule_count, sizeof(*book->rules), compare_rules);
	book->view_count = book->storage->views.count;
}

static bool collect(struct collector *collector, const struct tp_ips_config *config,
		    const char *folder, struct tp_error *error)
{
	for (size_t i = 0; i < config->files.count; i++) {
		collector->file = tp_keep_text(collector->reader.storage, config->files.items[i]);
		if (!tp_read_lines(folder, collector->file, take_rule, collector, error))
			return false;
	}
	refuse_duplicates(collector);
	return knows_classes(collector, &config->disabled, "disable", error) &&
	       knows_classes(collector, &config->dropping, "drop", error);
}

struct tp_rule_book *tp_rule_book_read(const struct tp_ips_config *config, const char *folder,
				       struct tp_error *error)
{
	struct tp_rule_book *book = tp_allocate(1, sizeof(*book));
	struct collector collector = {0};

	book->storage = tp_rule_storage_create();
	if (tp_rule_reader_start(&collector.reader, book->storage, config, folder, error) &&
	    collect(&collector, config, folder, error)) {
		fill(book, &collector, config);
	} else {
		tp_rule_book_free(book);
		book = NULL;
	}
	tp_rule_reader_clear(&collector.reader);
	free(collector.entries);
	return book;
}

void tp_rule_book_free(struct tp_rule_book *book)
{
	if (!book)
		return;
	tp_rule_storage_destroy(book->storage);
	free(book->rules);
	free(book->refusals);
	free(book);
}
