#include "inspect/engine/ruleset.h"

#include "base/file_stamp.h"
#include "base/hash.h"
#include "base/heap.h"
#include "base/log.h"
#include "config/feed_use.h"
#include "inspect/engine/scanner.h"
#include "ipc/clock.h"
#include "ipc/shared.h"

#include <stdlib.h>
#include <sys/param.h>

static void mix(uint64_t *digest, uint64_t word)
{
	*digest = tp_scatter(*digest ^ word);
}

static void mix_text(uint64_t *digest, const char *text)
{
	do
		mix(digest, (uint8_t)*text);
	while (*text++ != '\0');
}

static void mix_file(uint64_t *digest, const char *folder, const char *name)
{
	char *path = tp_list_path(folder, name);
	struct tp_file_stamp stamp = tp_file_stamp_at(path);

	mix(digest, stamp.inode);
	mix(digest, stamp.size);
	mix(digest, stamp.changed_ns);
	free(path);
}

static void mix_choice(uint64_t *digest, const struct tp_rule_choice *choice)
{
	mix(digest, choice->sids.count);
	for (size_t i = 0; i < choice->sids.count; i++)
		mix(digest, choice->sids.ranges[i].first << 32 | choice->sids.ranges[i].last);
	mix(digest, choice->classes.count);
	for (size_t i = 0; i < choice->classes.count; i++)
		mix_text(digest, choice->classes.items[i]);
}

static uint64_t stamps_of(const struct tp_ruleset_needs *needs)
{
	const struct tp_ips_config *config = needs->config;
	uint64_t digest = config->files.count;

	for (size_t i = 0; i < config->files.count; i++)
		mix_file(&digest, needs->folder, config->files.items[i]);
	if (config->classification)
		mix_file(&digest, needs->folder, config->classification);
	return digest;
}

static uint64_t settings_of(const struct tp_ips_config *config)
{
	uint64_t digest = config->files.count;

	for (size_t i = 0; i < config->files.count; i++)
		mix_text(&digest, config->files.items[i]);
	mix_text(&digest, config->classification ?: "");
	for (size_t i = 0; i < config->variable_count; i++) {
		mix_text(&digest, config->variables[i].name);
		mix_text(&digest, config->variables[i].value);
	}
	mix_choice(&digest, &config->disabled);
	mix_choice(&digest, &config->dropping);
	return digest;
}

static bool compile(struct tp_ruleset *ruleset, const struct tp_ruleset_needs *needs,
		    struct tp_error *error)
{
	const struct tp_rule_book *book = ruleset->book;

	for (size_t i = 0; i < book->rule_count; i++)
		ruleset->fields |= book->rules[i].fields;
	ruleset->databases = tp_databases_open(needs->cache_folder);
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		if (!tp_rule_index_build(&ruleset->indexes[direction], book, direction,
					 ruleset->databases, error))
			return false;
	tp_databases_seal(ruleset->databases);
	for (unsigned core = 0; core < needs->core_count; core++) {
		ruleset->scanners[core] = tp_scanner_create(book, ruleset->databases);
		if (!ruleset->scanners[core])
			return tp_fail(error, "ips.rules: Hyperscan cannot run them here");
	}
	return true;
}

static void log_refusals(const struct tp_rule_book *book)
{
	const struct tp_rule_refusal *first = book->refusals;

	if (book->refusal_count > 0)
		tp_log("ips.rules: %zu of %zu are not loaded, such as %s:%u: %s",
		       book->refusal_count, book->refusal_count + book->rule_count, first->file,
		       first->line, first->reason);
}

static struct tp_ruleset *read_and_compile(const struct tp_ruleset_needs *needs,
					   struct tp_error *error)
{
	uint64_t started_ms = tp_shared_clock_ms();
	size_t heap = tp_heap_usage().allocated;
	struct tp_ruleset *ruleset = tp_allocate(1, sizeof(*ruleset));

	ruleset->users = 1;
	ruleset->settings = settings_of(needs->config);
	ruleset->stamps = stamps_of(needs);
	ruleset->book = tp_rule_book_read(needs->config, needs->folder, error);
	if (!ruleset->book || !compile(ruleset, needs, error)) {
		tp_ruleset_release(ruleset);
		return NULL;
	}
	log_refusals(ruleset->book);
	ruleset->load_ms = tp_shared_clock_ms() - started_ms;
	ruleset->memory = MAX(tp_heap_usage().allocated, heap) - heap;
	return ruleset;
}

struct tp_ruleset *tp_ruleset_load(const struct tp_ruleset_needs *needs, struct tp_error *error)
{
	struct tp_ruleset *running = needs->running, *fresh = NULL;
	bool can_go_on = running && running->settings == settings_of(needs->config);

	if (!can_go_on || running->stamps != stamps_of(needs))
		fresh = read_and_compile(needs, error);
	if (fresh || !can_go_on)
		return fresh;
	running->users++;
	return running;
}

void tp_ruleset_release(struct tp_ruleset *ruleset)
{
	if (!ruleset || --ruleset->users > 0)
		return;
	for (unsigned core = 0; core < TP_MAX_CORES; core++)
		tp_scanner_destroy(ruleset->scanners[core]);
	for (enum tp_direction direction = 0; direction < TP_DIRECTIONS; direction++)
		tp_rule_index_clear(&ruleset->indexes[direction]);
	tp_databases_free(ruleset->databases);
	if (ruleset->book)
		tp_rule_book_free(ruleset->book);
	free(ruleset);
}
