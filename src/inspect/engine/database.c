#include "inspect/engine/database.h"

#include "base/heap.h"
#include "base/log.h"
#include "config/state_file.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The file: this line, then for each database a header and its serialised bytes. */
static const char file_magic[] = "turnpike rule cache 1\n";

enum {
	DIGEST_SIZE = crypto_generichash_BYTES,
	LARGEST_DATABASE = 1 << 30,
};

struct stored_header {
	uint8_t digest[DIGEST_SIZE];
	uint64_t size;
};

struct entry {
	uint8_t digest[DIGEST_SIZE];
	hs_database_t *database;
	bool is_used;
};

struct tp_databases {
	struct tp_state_file file;
	struct entry *entries;
	size_t count, capacity;
	bool has_compiled;
};

static struct entry *add_entry(struct tp_databases *databases, const uint8_t *digest,
			       hs_database_t *database)
{
	databases->entries = tp_grow(databases->entries, &databases->capacity, databases->count + 1,
				     sizeof(struct entry));

	struct entry *entry = &databases->entries[databases->count++];

	*entry = (struct entry){.database = database};
	memcpy(entry->digest, digest, DIGEST_SIZE);
	return entry;
}

/* Hyperscan checks its own version, the processor and a checksum. */
static bool read_entry(struct tp_databases *databases, FILE *stream)
{
	struct stored_header header;
	hs_database_t *database;

	if (fread(&header, sizeof(header), 1, stream) != 1 || header.size > LARGEST_DATABASE)
		return false;

	char *bytes = tp_allocate(header.size, 1);
	bool is_whole = fread(bytes, 1, header.size, stream) == header.size &&
			hs_deserialize_database(bytes, header.size, &database) == HS_SUCCESS;

	if (is_whole)
		add_entry(databases, header.digest, database);
	free(bytes);
	return is_whole;
}

struct tp_databases *tp_databases_open(const char *folder)
{
	struct tp_databases *databases = tp_allocate(1, sizeof(*databases));
	char magic[sizeof(file_magic) - 1];
	struct tp_error unused;
	FILE *stream = NULL;

	databases->file = (struct tp_state_file){folder, ".", "rules.cache", .is_private = true};
	if (!folder || !tp_state_file_open(databases->file, &stream, &unused) || !stream)
		return databases;

	bool has_more = fread(magic, sizeof(magic), 1, stream) == 1 &&
			memcmp(magic, file_magic, sizeof(magic)) == 0;

	while (has_more)
		has_more = read_entry(databases, stream);
	fclose(stream);
	return databases;
}

static void digest_of(const struct tp_literal_set *set, uint8_t *digest)
{
	crypto_generichash_state state;

	crypto_generichash_init(&state, NULL, 0, DIGEST_SIZE);
	for (unsigned i = 0; i < set->count; i++) {
		uint64_t facts[] = {set->sizes[i], set->flags[i], set->ids[i]};

		crypto_generichash_update(&state, (const uint8_t *)facts, sizeof(facts));
		crypto_generichash_update(&state, (const uint8_t *)set->literals[i], set->sizes[i]);
	}
	crypto_generichash_final(&state, digest, DIGEST_SIZE);
}

const hs_database_t *tp_databases_get(struct tp_databases *databases,
				      const struct tp_literal_set *set, struct tp_error *error)
{
	uint8_t digest[DIGEST_SIZE];
	hs_database_t *database;
	hs_compile_error_t *fault;

	digest_of(set, digest);
	for (struct entry *entry = databases->entries;
	     entry != NULL && entry < databases->entries + databases->count; entry++) {
		if (memcmp(entry->digest, digest, DIGEST_SIZE) == 0) {
			entry->is_used = true;
			return entry->database;
		}
	}
	if (hs_compile_lit_multi(set->literals, set->flags, set->ids, set->sizes, set->count,
				 HS_MODE_BLOCK, NULL, &database, &fault) != HS_SUCCESS) {
		tp_fail(error, "ips.rules: Hyperscan cannot compile them: %s", fault->message);
		hs_free_compile_error(fault);
		return NULL;
	}
	databases->has_compiled = true;
	add_entry(databases, digest, database)->is_used = true;
	return database;
}

static bool write_entries(FILE *stream, const void *contents)
{
	const struct tp_databases *databases = contents;
	bool written = fputs(file_magic, stream) >= 0;

	for (size_t i = 0; written && i < databases->count; i++) {
		struct stored_header header;
		char *bytes;
		size_t size;

		if (hs_serialize_database(databases->entries[i].database, &bytes, &size) !=
		    HS_SUCCESS)
			return false;
		memcpy(header.digest, databases->entries[i].digest, DIGEST_SIZE);
		header.size = size;
		written = fwrite(&header, sizeof(header), 1, stream) == 1 &&
			  fwrite(bytes, size, 1, stream) == 1;
		free(bytes);
	}
	return written;
}

void tp_databases_seal(struct tp_databases *databases)
{
	struct tp_error error;
	size_t kept = 0;

	for (size_t i = 0; i < databases->count; i++) {
		if (databases->entries[i].is_used)
			databases->entries[kept++] = databases->entries[i];
		else
			hs_free_database(databases->entries[i].database);
	}
	databases->count = kept;
	if (!databases->has_compiled || !databases->file.state_dir)
		return;
	mkdir(databases->file.state_dir, 0700);
	if (!tp_state_file_replace(databases->file, write_entries, databases, &error))
		tp_log("%s, so rules will be compiled again", error.text);
}

void tp_databases_free(struct tp_databases *databases)
{
	if (!databases)
		return;
	for (size_t i = 0; i < databases->count; i++)
		hs_free_database(databases->entries[i].database);
	free(databases->entries);
	free(databases);
}

bool tp_databases_make_scratch(const struct tp_databases *databases, hs_scratch_t **scratch)
{
	for (size_t i = 0; i < databases->count; i++)
		if (hs_alloc_scratch(databases->entries[i].database, scratch) != HS_SUCCESS)
			return false;
	return true;
}

size_t tp_databases_size(const struct tp_databases *databases)
{
	size_t total = 0, size;

	for (size_t i = 0; i < databases->count; i++)
		if (hs_database_size(databases->entries[i].database, &size) == HS_SUCCESS)
			total += size;
	return total;
}

bool tp_databases_were_cached(const struct tp_databases *databases)
{
	return databases->count > 0 && !databases->has_compiled;
}
