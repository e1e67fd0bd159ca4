#include "config/secret.h"

#include "base/heap.h"
#include "config/feed_use.h"
#include "config/loader.h"
#include "config/redact.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"
#define NOT_TEXT "is not text; `openssl rand -hex 32` makes a good one"

static void tidy(const char *text, struct tp_secret *tidied)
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

/* Windows saves text as UTF-16, with a byte-order mark. False if the bytes are no text. */
static bool decode(char *bytes, size_t size, struct tp_secret *secret)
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

static bool read_open_file(int file, const char *subject, struct tp_secret *secret,
			   struct tp_error *error)
{
	char bytes[TP_MOST_SECRET_BYTES + 1];
	struct stat status;

	if (fstat(file, &status) == 0 && !S_ISREG(status.st_mode))
		return tp_fail(error, "%s is not a regular file", subject);

	ssize_t size = read(file, bytes, sizeof(bytes));

	if (size < 0)
		return tp_fail(error, "cannot read %s: %s", subject, strerror(errno));

	const char *fault = size > TP_MOST_SECRET_BYTES           ? "is longer than 4096 bytes"
			    : decode(bytes, (size_t)size, secret) ? NULL
								  : NOT_TEXT;

	explicit_bzero(bytes, sizeof(bytes));
	return !fault || tp_fail(error, "the secret in %s %s", subject, fault);
}

/* `subject` is the start of a message. */
static bool check(const struct tp_secret *secret, const char *subject, unsigned least,
		  struct tp_error *error)
{
	size_t characters = 0;

	for (const unsigned char *byte = (unsigned char *)secret->text; *byte != '\0'; byte++) {
		characters += (*byte & 0xc0) != 0x80;
		if (*byte < ' ' && *byte != '\t')
			return tp_fail(error, "%s " NOT_TEXT, subject);
	}
	if (characters == 0 && least == 1)
		return tp_fail(error, "%s is empty", subject);
	return characters >= least ||
	       tp_fail(error, "%s must have at least %u characters", subject, least);
}

static bool read_file(const char *path, const char *noun, unsigned least, struct tp_secret *secret,
		      struct tp_error *error)
{
	int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (file < 0)
		return tp_fail(error, "cannot open %s file %s: %s", noun, path, strerror(errno));

	char *name = tp_format("%s file %s", noun, path);
	char *contents = tp_format("the secret in %s", name);
	struct tp_secret raw;
	bool is_read = read_open_file(file, name, &raw, error);

	if (is_read)
		tidy(raw.text, secret);
	is_read = is_read && check(secret, contents, least, error);
	explicit_bzero(&raw, sizeof(raw));
	free(contents);
	free(name);
	close(file);
	return is_read;
}

bool tp_secret_read(struct tp_secret_source source, const char *state_dir, const char *noun,
		    unsigned least, struct tp_secret *secret, struct tp_error *error)
{
	if (source.text) {
		tidy(source.text, secret);
		return check(secret, "the secret", least, error);
	}

	char *path = tp_list_path(state_dir, source.file);
	bool is_read = read_file(path, noun, least, secret, error);

	free(path);
	return is_read;
}

bool tp_load_secret(const struct tp_loader *loader, const struct tp_node *node, unsigned least,
		    struct tp_secret_source *source)
{
	if (json_is_object(node->value)) {
		struct tp_node file = tp_node_get(node, "file");

		source->file = tp_storage_copy(loader->storage, tp_node_text(&file));
		return source->file != NULL;
	}
	source->text = tp_storage_copy(loader->storage, tp_node_text(node));
	if (!source->text)
		return false;
	if (strstr(source->text, TP_REDACTED))
		return tp_complain(node,
				   "the secret was hidden in this copy; put the real one back");

	struct tp_secret secret;
	struct tp_error error;
	bool is_good = tp_secret_read(*source, NULL, NULL, least, &secret, &error);

	explicit_bzero(&secret, sizeof(secret));
	return is_good || tp_complain(node, "%s", error.text);
}
