/* Revisions are DIR/revisions/NNNNNN.json, and an empty NNNNNN.confirmed marks a confirmation. A
 * writer locks the folder, writes and syncs a draft, and renames it into place; readers take no
 * lock. A crash leaves at most the draft, which no reader looks at and the next writer removes. */
#include "config/store.h"

#include "base/heap.h"
#include "config/revision.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char folder_name[] = "revisions";
static const char draft_name[] = "draft";

struct folder {
	char *path;
	DIR *listing; /* NULL if there is no such folder. */
	int descriptor;
	bool foreign; /* This process is root, and the state folder is another user's. */
	uid_t owner;
	gid_t group;
	unsigned *revisions; /* Newest first. */
	size_t count, capacity;
};

struct file_name {
	char text[sizeof("4294967295.confirmed")];
};

static struct file_name name_with(unsigned revision, const char *suffix)
{
	struct file_name name;

	snprintf(name.text, sizeof(name.text), "%06u.%s", revision, suffix);
	return name;
}

static struct file_name name_of(unsigned revision)
{
	return name_with(revision, "json");
}

static struct file_name mark_of(unsigned revision)
{
	return name_with(revision, "confirmed");
}

static int newest_first(const void *a, const void *b)
{
	unsigned left = *(const unsigned *)a, right = *(const unsigned *)b;

	return (left < right) - (left > right);
}

/* Other files are ignored. Like every helper without a tp_error, it leaves its cause in errno. */
static bool list_revisions(struct folder *folder)
{
	for (;;) {
		errno = 0;

		const struct dirent *entry = readdir(folder->listing);
		if (entry == NULL)
			break;

		unsigned number = (unsigned)strtoul(entry->d_name, NULL, 10);
		if (number == 0 || strcmp(entry->d_name, name_of(number).text) != 0)
			continue;
		folder->revisions = tp_grow(folder->revisions, &folder->capacity, folder->count + 1,
					    sizeof(number));
		folder->revisions[folder->count++] = number;
	}
	if (errno != 0)
		return false;
	if (folder->count > 1)
		qsort(folder->revisions, folder->count, sizeof(unsigned), newest_first);
	return true;
}

static unsigned newest_in(const struct folder *folder)
{
	return folder->count > 0 ? folder->revisions[0] : 0;
}

/* Root follows no link that another user may have placed. */
static bool enter(struct folder *folder, int parent, bool create)
{
	struct stat status;

	if (fstat(parent, &status) != 0)
		return false;
	folder->foreign = geteuid() == 0 && status.st_uid != 0;
	folder->owner = status.st_uid;
	folder->group = status.st_gid;
	if (create &&
	    ((mkdirat(parent, folder_name, 0700) != 0 && errno != EEXIST) || fsync(parent) != 0))
		return false;
	folder->descriptor =
		openat(parent, folder_name,
		       O_RDONLY | O_DIRECTORY | O_CLOEXEC | (folder->foreign ? O_NOFOLLOW : 0));
	folder->listing = folder->descriptor >= 0 ? fdopendir(folder->descriptor) : NULL;
	return folder->listing != NULL;
}

/* Call close_folder whatever the result, as with the two functions that build on this one. */
static bool open_folder(struct folder *folder, const char *state_dir, bool create)
{
	*folder = (struct folder){
		.path = tp_format("%s/%s", state_dir, folder_name),
		.descriptor = -1,
	};

	int parent = open(state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (parent < 0)
		return false;

	bool entered = enter(folder, parent, create);
	close(parent);
	return entered;
}

/* Releases the lock. */
static void close_folder(struct folder *folder)
{
	if (folder->listing != NULL)
		closedir(folder->listing);
	else if (folder->descriptor >= 0)
		close(folder->descriptor);
	free(folder->revisions);
	free(folder->path);
}

/* A missing folder reads as an empty one. */
static bool open_to_read(struct folder *folder, const char *state_dir, struct tp_error *error)
{
	if (open_folder(folder, state_dir, false) ? list_revisions(folder) : errno == ENOENT)
		return true;
	return tp_fail(error, "cannot read %s: %s", folder->path, strerror(errno));
}

static bool hand_over(const struct folder *folder, int descriptor)
{
	return !folder->foreign || fchown(descriptor, folder->owner, folder->group) == 0;
}

static bool open_to_write(struct folder *folder, const char *state_dir)
{
	return open_folder(folder, state_dir, true) && hand_over(folder, folder->descriptor) &&
	       flock(folder->descriptor, LOCK_EX) == 0 && list_revisions(folder);
}

static FILE *open_file(const struct folder *folder, const char *name, int flags)
{
	int descriptor = openat(folder->descriptor, name, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
	FILE *file = descriptor >= 0 ? fdopen(descriptor, flags & O_WRONLY ? "w" : "r") : NULL;

	if (descriptor >= 0 && file == NULL)
		close(descriptor);
	return file;
}

/* Writing */

/* Without a document the draft is empty. */
static bool write_draft(const struct folder *folder, json_t *document,
			const struct tp_revision_note *note)
{
	unlinkat(folder->descriptor, draft_name, 0);

	FILE *file = open_file(folder, draft_name, O_WRONLY | O_CREAT | O_EXCL);
	if (file == NULL)
		return false;

	bool written = hand_over(folder, fileno(file)) &&
		       (document == NULL || tp_revision_write(file, document, note)) &&
		       fflush(file) == 0 && fsync(fileno(file)) == 0;
	return fclose(file) == 0 && written;
}

/* Removes what a failed step left behind, keeps that step's errno, and returns false. */
static bool abandon(const struct folder *folder, const char *name)
{
	int cause = errno;

	unlinkat(folder->descriptor, name, 0);
	errno = cause;
	return false;
}

static bool publish(const struct folder *folder, const char *name, json_t *document,
		    const struct tp_revision_note *note)
{
	if (!write_draft(folder, document, note) ||
	    renameat(folder->descriptor, draft_name, folder->descriptor, name) != 0)
		return abandon(folder, draft_name);
	return fsync(folder->descriptor) == 0 || abandon(folder, name);
}

/* The listing is from before the newest revision. What cannot go now goes with the next one. */
static void prune(const struct folder *folder, unsigned spared)
{
	for (size_t i = TP_KEPT_REVISIONS - 1; i < folder->count; i++) {
		if (folder->revisions[i] == spared)
			continue;
		unlinkat(folder->descriptor, mark_of(folder->revisions[i]).text, 0);
		unlinkat(folder->descriptor, name_of(folder->revisions[i]).text, 0);
	}
}

static unsigned append(const struct folder *folder, json_t *document,
		       const struct tp_revision_note *note)
{
	if (newest_in(folder) == UINT_MAX || !json_is_object(document)) {
		errno = json_is_object(document) ? EOVERFLOW : EINVAL;
		return 0;
	}

	unsigned revision = newest_in(folder) + 1;
	/* A revision that was removed by hand must not pass its confirmation on. */
	unlinkat(folder->descriptor, mark_of(revision).text, 0);
	if (!publish(folder, name_of(revision).text, document, note))
		return 0;
	prune(folder, note->rollback_to);
	return revision;
}

unsigned tp_store_commit(const char *state_dir, json_t *document,
			 const struct tp_revision_note *note, struct tp_error *error)
{
	struct folder folder;
	unsigned revision = open_to_write(&folder, state_dir) ? append(&folder, document, note) : 0;

	if (revision == 0)
		tp_fail(error, "cannot store the configuration in %s: %s", folder.path,
			strerror(errno));
	close_folder(&folder);
	return revision;
}

unsigned tp_store_add(const char *state_dir, json_t *document, struct tp_error *error)
{
	return tp_store_commit(state_dir, document, &(struct tp_revision_note){0}, error);
}

static bool has_file(const struct folder *folder, struct file_name name)
{
	struct stat status;

	return fstatat(folder->descriptor, name.text, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

bool tp_store_confirm(const char *state_dir, unsigned revision, struct tp_error *error)
{
	struct folder folder;
	bool confirmed = open_to_write(&folder, state_dir) &&
			 has_file(&folder, name_of(revision)) &&
			 (has_file(&folder, mark_of(revision)) ||
			  publish(&folder, mark_of(revision).text, NULL, NULL));

	if (!confirmed)
		tp_fail(error, "cannot confirm revision %u in %s: %s", revision, folder.path,
			strerror(errno));
	close_folder(&folder);
	return confirmed;
}

/* Reading */

typedef json_t *part_reader(FILE *file, const char *path, struct tp_error *error);

static json_t *read_part(const struct folder *folder, unsigned revision, part_reader *reader,
			 struct tp_error *error)
{
	char *path = tp_format("%s/%s", folder->path, name_of(revision).text);
	FILE *file = open_file(folder, name_of(revision).text, O_RDONLY | O_NONBLOCK);
	json_t *part = NULL;

	if (file != NULL) {
		part = reader(file, path, error);
		fclose(file);
	} else if (errno == ENOENT) {
		tp_fail(error,
			"there is no revision %u; the newest is %u, and the last %d are kept",
			revision, newest_in(folder), TP_KEPT_REVISIONS);
	} else {
		tp_fail(error, "cannot read %s: %s", path, strerror(errno));
	}
	free(path);
	return part;
}

static json_t *read_config(const struct folder *folder, const char *state_dir, unsigned revision,
			   struct tp_error *error)
{
	if (folder->count > 0)
		return read_part(folder, revision, tp_revision_read_config, error);
	tp_fail(error, "no configuration is stored in %s", state_dir);
	return NULL;
}

json_t *tp_store_newest(const char *state_dir, unsigned *revision, struct tp_error *error)
{
	struct folder folder;
	json_t *config = NULL;

	*revision = 0;
	if (open_to_read(&folder, state_dir, error)) {
		*revision = newest_in(&folder);
		config = read_config(&folder, state_dir, *revision, error);
	}
	close_folder(&folder);
	return config;
}

json_t *tp_store_read(const char *state_dir, unsigned revision, struct tp_error *error)
{
	struct folder folder;
	json_t *config = NULL;

	if (open_to_read(&folder, state_dir, error))
		config = read_config(&folder, state_dir, revision, error);
	close_folder(&folder);
	return config;
}

static bool find_pending(const struct folder *folder, struct tp_pending *pending,
			 struct tp_error *error)
{
	unsigned newest = newest_in(folder);

	if (newest == 0 || has_file(folder, mark_of(newest)))
		return true;

	json_t *head = read_part(folder, newest, tp_revision_read_head, error);
	if (head == NULL)
		return false;
	pending->confirm_by = tp_revision_deadline(head);
	if (pending->confirm_by != 0) {
		pending->revision = newest;
		pending->rollback_to =
			(unsigned)json_integer_value(json_object_get(head, "rollback-to"));
	}
	json_decref(head);
	return true;
}

bool tp_store_pending(const char *state_dir, struct tp_pending *pending, struct tp_error *error)
{
	struct folder folder;

	*pending = (struct tp_pending){0};

	bool known =
		open_to_read(&folder, state_dir, error) && find_pending(&folder, pending, error);
	close_folder(&folder);
	return known;
}

static json_t *describe(const struct folder *folder, unsigned revision)
{
	struct tp_error error;
	json_t *head = read_part(folder, revision, tp_revision_read_head, &error);
	json_t *entry = json_pack("{sI sn sn sn}", "revision", (json_int_t)revision, "time", "user",
				  "comment");

	if (head == NULL)
		json_object_set_new(entry, "error", json_string(error.text));
	else
		json_object_update_new(entry, head);
	if (tp_revision_deadline(entry) != 0)
		json_object_set_new(entry, "confirmed",
				    json_boolean(has_file(folder, mark_of(revision))));
	return entry;
}

json_t *tp_store_history(const char *state_dir, size_t limit, struct tp_error *error)
{
	struct folder folder;
	json_t *history = open_to_read(&folder, state_dir, error) ? json_array() : NULL;

	for (size_t i = 0; history != NULL && i < folder.count && i < limit; i++)
		json_array_append_new(history, describe(&folder, folder.revisions[i]));
	close_folder(&folder);
	return history;
}
