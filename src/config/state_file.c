#include "config/state_file.h"

#include "base/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool tp_state_file_fail(struct tp_state_file file, const char *fault, struct tp_error *error)
{
	if (strcmp(file.folder, ".") == 0)
		return tp_fail(error, "%s/%s %s", file.state_dir, file.name, fault);
	return tp_fail(error, "%s/%s/%s %s", file.state_dir, file.folder, file.name, fault);
}

static bool fail_to_be(struct tp_state_file file, const char *done, struct tp_error *error)
{
	char *fault = tp_format("cannot be %s: %s", done, strerror(errno));

	tp_state_file_fail(file, fault, error);
	free(fault);
	return false;
}

/* So that what root made does not shut out a daemon that runs as the state folder's owner. */
static bool hand_over(int descriptor, const char *state_dir)
{
	struct stat top;

	return geteuid() != 0 ||
	       (stat(state_dir, &top) == 0 &&
		(top.st_uid == 0 || fchown(descriptor, top.st_uid, top.st_gid) == 0));
}

static int open_folder(struct tp_state_file file, bool create)
{
	char *path = tp_format("%s/%s", file.state_dir, file.folder);
	bool is_new = create && mkdir(path, 0700) == 0;
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	free(path);
	if (folder >= 0 && is_new && !hand_over(folder, file.state_dir)) {
		close(folder);
		return -1;
	}
	return folder;
}

static FILE *open_in(int folder, const char *name, int flags, const char *mode)
{
	int descriptor = openat(folder, name, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
	FILE *stream = descriptor >= 0 ? fdopen(descriptor, mode) : NULL;

	if (stream == NULL && descriptor >= 0)
		close(descriptor);
	return stream;
}

static FILE *refuse_unless_own(FILE *stream)
{
	struct stat status;

	if (fstat(fileno(stream), &status) == 0 && status.st_uid == geteuid() &&
	    !(status.st_mode & (S_IWGRP | S_IWOTH)))
		return stream;
	fclose(stream);
	errno = EPERM;
	return NULL;
}

bool tp_state_file_open(struct tp_state_file file, FILE **stream, struct tp_error *error)
{
	int folder = open_folder(file, false);

	*stream = folder >= 0 ? open_in(folder, file.name, O_RDONLY | O_NONBLOCK, "r") : NULL;
	if (*stream != NULL && file.is_private)
		*stream = refuse_unless_own(*stream);

	bool known = *stream != NULL || errno == ENOENT || fail_to_be(file, "read", error);
	if (folder >= 0)
		close(folder);
	return known;
}

static bool fill(FILE *stream, struct tp_state_file file, tp_state_writer *write,
		 const void *contents)
{
	bool written = (file.is_private || hand_over(fileno(stream), file.state_dir)) &&
		       write(stream, contents) && fflush(stream) == 0 && fsync(fileno(stream)) == 0;

	return fclose(stream) == 0 && written;
}

bool tp_state_file_replace(struct tp_state_file file, tp_state_writer *write, const void *contents,
			   struct tp_error *error)
{
	int folder = open_folder(file, true);

	if (folder < 0)
		return fail_to_be(file, "written", error);

	char *draft = tp_format("%s.draft", file.name);
	unlinkat(folder, draft, 0);

	FILE *stream = open_in(folder, draft, O_WRONLY | O_CREAT | O_EXCL, "w");
	bool replaced = stream != NULL && fill(stream, file, write, contents) &&
			renameat(folder, draft, folder, file.name) == 0 && fsync(folder) == 0;
	if (!replaced) {
		fail_to_be(file, "written", error);
		unlinkat(folder, draft, 0);
	}
	free(draft);
	close(folder);
	return replaced;
}
