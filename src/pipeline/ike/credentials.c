#include "pipeline/ike/credentials.h"

#include "base/heap.h"
#include "config/feed_use.h"
#include "pipeline/ike/vici.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PEM_START "-----BEGIN "

enum {
	LARGEST_FILE = 4 << 20
};

static const char *const nouns[] = {
	[TP_PRIVATE_KEY] = "private key",
	[TP_CERTIFICATE] = "certificate",
	[TP_AUTHORITY] = "authority",
	[TP_REVOCATION_LIST] = "revocation list",
};

static void mix(uint64_t *digest, struct tp_bytes bytes)
{
	uint8_t key[crypto_shorthash_KEYBYTES] = {0};

	memcpy(key, digest, sizeof(*digest));
	crypto_shorthash((uint8_t *)digest, bytes.data, bytes.size, key);
}

/* It copies the bytes. */
static void add(struct tp_credentials *credentials, struct tp_credential credential)
{
	struct tp_bytes bytes = credential.bytes;

	mix(credential.kind == TP_REVOCATION_LIST ? &credentials->revocation_digest
						  : &credentials->digest,
	    bytes);
	credential.bytes.data = memcpy(tp_allocate(1, bytes.size), bytes.data, bytes.size);
	credentials->each = tp_grow(credentials->each, &credentials->capacity,
				    credentials->count + 1, sizeof(credential));
	credentials->each[credentials->count++] = credential;
}

/* charon would not see a first line of PEM behind a byte-order mark. */
static struct tp_bytes without_preamble(struct tp_bytes bytes)
{
	const uint8_t *start = memmem(bytes.data, bytes.size, PEM_START, strlen(PEM_START));

	return start ? tp_bytes_after(bytes, start - bytes.data) : bytes;
}

/* All of it, unless a second block of PEM follows. */
static struct tp_bytes first_block(struct tp_bytes bytes)
{
	const size_t size = strlen(PEM_START);
	const uint8_t *first = memmem(bytes.data, bytes.size, PEM_START, size);
	const uint8_t *second =
		first ? memmem(first + 1, bytes.data + bytes.size - first - 1, PEM_START, size)
		      : NULL;

	return second ? tp_bytes_first(bytes, second - bytes.data) : bytes;
}

/* Returns what is wrong, or NULL. */
static const char *add_blocks(struct tp_credentials *credentials, struct tp_credential whole)
{
	bool is_list = whole.kind == TP_AUTHORITY || whole.kind == TP_REVOCATION_LIST;

	for (struct tp_bytes rest = without_preamble(whole.bytes); rest.size > 0;) {
		struct tp_bytes block = is_list ? first_block(rest) : rest;

		if (whole.kind != TP_REVOCATION_LIST && block.size > TP_VICI_LARGEST_VALUE)
			return "charon takes at most 65,535 bytes at once";
		add(credentials, (struct tp_credential){whole.kind, whole.file, block});
		rest = tp_bytes_after(rest, block.size);
	}
	return whole.bytes.size > 0 ? NULL : "it is empty";
}

static const char *read_open_file(struct tp_credentials *credentials, int file,
				  struct tp_credential whole)
{
	struct stat status;

	if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
		return "it is not a regular file";
	if (status.st_size > LARGEST_FILE)
		return "it is larger than 4 MB";

	uint8_t *bytes = tp_allocate(1, status.st_size + 1);
	ssize_t size = read(file, bytes, status.st_size);

	whole.bytes = (struct tp_bytes){bytes, size};

	const char *fault = size < 0 ? strerror(errno) : add_blocks(credentials, whole);

	tp_free_wiped(bytes);
	return fault;
}

static bool read_files(struct tp_credentials *credentials, enum tp_credential_kind kind,
		       const char *const *names, size_t count, const char *state_dir,
		       struct tp_error *error)
{
	const char *fault = NULL;

	for (size_t i = 0; i < count && !fault; i++) {
		char *path = tp_list_path(state_dir, names[i]);
		int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
		struct tp_credential whole = {.kind = kind, .file = names[i]};

		fault = file < 0 ? strerror(errno) : read_open_file(credentials, file, whole);
		if (fault)
			tp_fail(error, "cannot read the %s file %s: %s", nouns[kind], path, fault);
		if (file >= 0)
			close(file);
		free(path);
	}
	return !fault;
}

static bool read_shared_key(struct tp_credentials *credentials, struct tp_secret_source source,
			    const char *state_dir, struct tp_error *error)
{
	struct tp_secret key;
	bool is_read = tp_secret_read(source, state_dir, "the pre-shared key", TP_LEAST_SHARED_KEY,
				      &key, error);

	if (is_read)
		add(credentials, (struct tp_credential){TP_SHARED_KEY,
							source.file,
							{(uint8_t *)key.text, strlen(key.text)}});
	explicit_bzero(&key, sizeof(key));
	return is_read;
}

bool tp_credentials_read(const struct tp_ike_config *config, const char *state_dir,
			 struct tp_credentials *credentials, struct tp_error *error)
{
	*credentials = (struct tp_credentials){0};
	if (!config->certificate)
		return read_shared_key(credentials, config->shared_key, state_dir, error);
	return read_files(credentials, TP_CERTIFICATE, &config->certificate, 1, state_dir, error) &&
	       read_files(credentials, TP_PRIVATE_KEY, &config->private_key, 1, state_dir, error) &&
	       read_files(credentials, TP_AUTHORITY, config->authorities, config->authority_count,
			  state_dir, error) &&
	       read_files(credentials, TP_REVOCATION_LIST, config->revocation_lists,
			  config->revocation_list_count, state_dir, error);
}

void tp_credentials_free(struct tp_credentials *credentials)
{
	for (size_t i = 0; i < credentials->count; i++)
		tp_free_wiped((void *)credentials->each[i].bytes.data);
	free(credentials->each);
}
