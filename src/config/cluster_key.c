/* From the secret that people write to the key that the members use. Line ends, and blanks around
 * a line, are no part of it. Every copy is wiped. */
#include "config/cluster_key.h"

#include "base/heap.h"
#include "config/bounds.h"
#include "config/cluster.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MOST_FILE_BYTES = 4096,
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"
#define NOT_TEXT "is not text; `openssl rand -base64 32` makes a good one"

/* Members of every version must derive the same key, so this never changes. */
static const char purpose[] = "turnpike cluster key 1";

struct secret {
	char text[2 * MOST_FILE_BYTES]; /* UTF-16 grows by at most a half as UTF-8. */
};

static void tidy(const char *text, struct secret *tidied)
{
	size_t length = 0;

	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		text += strlen(BYTE_ORDER_MARK);
	while (*(text += strspn(text, BLANKS)) != '\0') {
		size_t line = strcspn(text, "\r\n"), kept = line;

		while (strchr(BLANKS, text[kept - 1]) != NULL)
			kept--;
		kept = MIN(kept, sizeof(tidied->text) - 1 - length);
		memcpy(tidied->text + length, text, kept);
		length += kept;
		text += line;
	}
	tidied->text[length] = '\0';
}

const char *tp_secret_fault(const char *secret)
{
	struct secret tidied;
	size_t characters = 0;
	bool is_text = true;

	tidy(secret, &tidied);
	for (const unsigned char *byte = (unsigned char *)tidied.text; *byte != '\0'; byte++) {
		characters += (*byte & 0xc0) != 0x80;
		is_text &= *byte >= ' ' || *byte == '\t';
	}
	sodium_memzero(&tidied, sizeof(tidied));
	if (!is_text)
		return NOT_TEXT;
	return characters < TP_MIN_SECRET_LENGTH ? "must have at least 16 characters" : NULL;
}

/* Windows saves text as UTF-16, with a byte-order mark. False if the bytes are no text. */
static bool decode(char *bytes, size_t size, struct secret *secret)
{
	size_t room = sizeof(secret->text) - 1;
	char *end = secret->text;

	if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0)) {
		iconv_t converter = iconv_open("UTF-8", "UTF-16");

		if ((intptr_t)converter == -1)
			return false;
		iconv(converter, &bytes, &size, &end, &room);
		iconv_close(converter);
		if (size > 0)
			return false;
	} else {
		end = mempcpy(end, bytes, size);
	}
	*end = '\0';
	return secret->text + strlen(secret->text) == end;
}

static bool read_open_file(int file, const char *path, struct secret *secret,
			   struct tp_error *error)
{
	char bytes[MOST_FILE_BYTES + 1];
	struct stat status;

	if (fstat(file, &status) == 0 && !S_ISREG(status.st_mode))
		return tp_fail(error, "the cluster's key file %s is not a regular file", path);

	ssize_t size = read(file, bytes, sizeof(bytes));
	const char *fault = NULL;

	if (size < 0)
		return tp_fail(error, "cannot read the cluster's key file %s: %s", path,
			       strerror(errno));
	if (size > MOST_FILE_BYTES)
		fault = "is longer than 4096 bytes";
	else
		fault = decode(bytes, (size_t)size, secret) ? tp_secret_fault(secret->text)
							    : NOT_TEXT;
	sodium_memzero(bytes, sizeof(bytes));
	return fault == NULL ||
	       tp_fail(error, "the secret in the cluster's key file %s %s", path, fault);
}

static bool read_file(const char *name, const char *state_dir, struct secret *secret,
		      struct tp_error *error)
{
	char *path = *name == '/' ? tp_format("%s", name) : tp_format("%s/%s", state_dir, name);
	int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	bool is_read = file >= 0 && read_open_file(file, path, secret, error);

	if (file >= 0)
		close(file);
	else
		tp_fail(error, "cannot open the cluster's key file %s: %s", path, strerror(errno));
	free(path);
	return is_read;
}

static void derive(const char *name, const char *secret, struct tp_cluster_key *key)
{
	crypto_generichash_state state;
	struct secret tidied;

	tidy(secret, &tidied);
	crypto_generichash_init(&state, (const uint8_t *)purpose, sizeof(purpose),
				sizeof(key->bytes));
	crypto_generichash_update(&state, (const uint8_t *)name, strlen(name) + 1);
	crypto_generichash_update(&state, (const uint8_t *)tidied.text, strlen(tidied.text));
	crypto_generichash_final(&state, key->bytes, sizeof(key->bytes));
	sodium_memzero(&state, sizeof(state));
	sodium_memzero(&tidied, sizeof(tidied));
}

bool tp_cluster_read_key(const struct tp_cluster_config *cluster, const char *state_dir,
			 struct tp_cluster_key *key, struct tp_error *error)
{
	struct secret secret = {""};

	if (sodium_init() < 0)
		return tp_fail(error, "libsodium does not start");

	bool is_known = cluster->key_text != NULL ||
			read_file(cluster->key_file, state_dir, &secret, error);

	if (is_known)
		derive(cluster->name, cluster->key_text ?: secret.text, key);
	sodium_memzero(&secret, sizeof(secret));
	return is_known;
}
