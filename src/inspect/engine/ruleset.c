#include "inspect/engine/ruleset.h"

#include "base/file_stamp.h"
#include "base/hash.h"
#include "base/heap.h"
#include "inspect/engine/scanner.h"
#include "ipc/clock.h"

#include <stdlib.h>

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
	char *path = name[0] == '/' ? tp_format("%s", name) : tp_format("%s/%s", folder, name);
	struct tp_file_stamp stamp = tp_file_stamp_at(path);

	mix_text(digest, path);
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

static uint64_t origin_of(const struct tp_ruleset_needs *needs)
{
	const struct tp_ips_config *config = needs->config;
	uint64_t digest = config->files.count;

	for (size_t i = 0; i < config->files.count; i++)
		mix_file(&digest, needs->folder, config->files.items[i]);
	if (config->classification)
		mix_file(&digest, needs->folder, config->classification);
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

struct tp_ruleset *tp_ruleset_load(const struct tp_ruleset_needs *needs, struct tp_error *error)
{
	uint64_t origin = origin_of(needs), started_ms = tp_shared_clock_ms();

	if (needs->running && needs->running->origin == origin) {
		needs->running->users++;
		return needs->running;
	}

	struct tp_ruleset *ruleset = tp_allocate(1, sizeof(*ruleset));

	ruleset->users = 1;
	ruleset->origin = origin;
	ruleset->book = tp_rule_book_read(needs->config, needs->folder, error);
	if (!ruleset->book || !compile(ruleset, needs, error)) {
		tp_ruleset_release(ruleset);
		return NULL;
	}
	ruleset->load_ms = tp_shared_clock_ms() - started_ms;
	return ruleset;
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
