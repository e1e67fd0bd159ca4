/* Revisions are DIR/revisions/NNNNNN.json. A writer locks the folder, writes and syncs a draft, and
 * renames it into place; readers take no lock. A crash leaves at most the draft, which the next
 * writer replaces. */
#include "config/store.h"

#include "base/heap.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	FORMAT = 1,
};

static const char folder_name[] = "revisions";
static const char draft_name[] = "draft";

struct file_name {
	char text[sizeof("4294967295.json")];
};

static struct file_name name_of(unsigned revision)
{
	struct file_name name;

	snprintf(name.text, sizeof(name.text), "%06u.json", revision);
	return name;
}

/* Sets `newest` to 0 if there is no revision. Other files are ignored. */
static bool find_newest(DIR *folder, unsigned *newest)
{
	*newest = 0;
	for (;;) {
		errno = 0;

		const struct dirent *entry = readdir(folder);
		if (entry == NULL)
			return errno == 0;

		unsigned number = (unsigned)strtoul(entry->d_name, NULL, 10);
		if (number > *newest && strcmp(entry->d_name, name_of(number).text) == 0)
			*newest = number;
	}
}

/* Like the helpers below, it leaves the cause of a failure in errno. */
static bool create_folder(const char *state_dir)
{
	int parent = open(state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (parent < 0)
		return false;

	bool created =
		(mkdirat(parent, folder_name, 0700) == 0 || errno == EEXIST) && fsync(parent) == 0;
	close(parent);
	return created;
}

static json_t *wrap(json_t *document)
{
	char stamp[sizeof("2000-01-01T00:00:00Z")];
	time_t now = time(NULL);
	struct tm parts;

	strftime(stamp, sizeof(stamp), "%FT%TZ", gmtime_r(&now, &parts));
	return json_pack("{si ss sO}", "format", FORMAT, "time", stamp, "config", document);
}

static bool write_draft(int folder, json_t *document)
{
	unlinkat(folder, draft_name, 0);

	int descriptor = openat(folder, draft_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (descriptor < 0)
		return false;

	FILE *file = fdopen(descriptor, "w");
	if (file == NULL) {
		close(descriptor);
		return false;
	}

	json_t *revision = wrap(document);
	bool written = json_dumpf(revision, file, JSON_INDENT(1)) == 0 &&
		       fputc('\n', file) != EOF && fflush(file) == 0 && fsync(descriptor) == 0;

	json_decref(revision);
	return fclose(file) == 0 && written;
}

/* Removes what a failed step left behind, keeps that step's errno, and returns revision 0. */
static unsigned abandon(int folder, const char *name)
{
	int cause = errno;

	unlinkat(folder, name, 0);
	errno = cause;
	return 0;
}

static unsigned append_revision(DIR *listing, json_t *document)
{
	int folder = dirfd(listing);
	unsigned newest;

	if (flock(folder, LOCK_EX) != 0 || !find_newest(listing, &newest))
		return 0;
	if (newest == UINT_MAX) {
		errno = EOVERFLOW;
		return 0;
	}

	struct file_name name = name_of(newest + 1);
	if (!write_draft(folder, document) || renameat(folder, draft_name, folder, name.text) != 0)
		return abandon(folder, draft_name);
	return fsync(folder) == 0 ? newest + 1 : abandon(folder, name.text);
}

unsigned tp_store_add(const char *state_dir, json_t *document, struct tp_error *error)
{
	char *path = tp_format("%s/%s", state_dir, folder_name);
	DIR *folder = create_folder(state_dir) ? opendir(path) : NULL;
	unsigned revision = folder != NULL ? append_revision(folder, document) : 0;

	if (revision == 0)
		tp_fail(error, "cannot store the configuration in %s: %s", path, strerror(errno));
	if (folder != NULL)
		closedir(folder); /* Releases the lock. */
	free(path);
	return revision;
}

static json_t *read_revision(const char *path, struct tp_error *error)
{
	json_error_t syntax;
	json_t *revision = json_load_file(path, JSON_REJECT_DUPLICATES, &syntax);
	json_t *format = json_object_get(revision, "format");
	json_t *config = json_object_get(revision, "config"), *result = NULL;

	if (revision == NULL)
		tp_fail(error, "cannot read %s: %s", path, syntax.text);
	else if (json_is_integer(format) && json_integer_value(format) != FORMAT)
		tp_fail(error,
			"%s has format %" JSON_INTEGER_FORMAT "; this version reads format %d",
			path, json_integer_value(format), FORMAT);
	else if (!json_is_integer(format) || !json_is_object(config))
		tp_fail(error, "%s is not a revision: it needs \"format\" and \"config\"", path);
	else
		result = json_incref(config);
	json_decref(revision);
	return result;
}

json_t *tp_store_newest(const char *state_dir, unsigned *revision, struct tp_error *error)
{
	char *path = tp_format("%s/%s", state_dir, folder_name);
	DIR *folder = opendir(path);
	json_t *config = NULL;

	*revision = 0;
	if (folder != NULL ? !find_newest(folder, revision) : errno != ENOENT) {
		tp_fail(error, "cannot read %s: %s", path, strerror(errno));
	} else if (*revision == 0) {
		tp_fail(error, "no configuration is stored in %s", state_dir);
	} else {
		char *file = tp_format("%s/%s", path, name_of(*revision).text);

		config = read_revision(file, error);
		free(file);
	}
	if (folder != NULL)
		closedir(folder);
	free(path);
	return config;
}
