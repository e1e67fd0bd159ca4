#include "ipc/upload.h"

#include "base/heap.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	ABANDONED_SECONDS = 3600, /* Since the last write. */
	CHUNK_SIZE = 1 << 16,
	FOLDER_MODE = 0711, /* Nobody else can list the tickets. */
	FILE_MODE = 0622,
};

static const char folder_name[] = "uploads";

static void remove_abandoned(DIR *folder)
{
	for (const struct dirent *entry; (entry = readdir(folder));) {
		struct stat status;

		if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    time(NULL) - status.st_mtime > ABANDONED_SECONDS)
			unlinkat(dirfd(folder), entry->d_name, 0);
	}
}

static bool create_in(int folder, struct tp_upload_ticket *ticket)
{
	uint64_t secret[2];

	if (fchmod(folder, FOLDER_MODE) != 0 || getentropy(secret, sizeof(secret)) != 0)
		return false;
	snprintf(ticket->text, sizeof(ticket->text), "%016" PRIx64 "%016" PRIx64, secret[0],
		 secret[1]);

	int file = openat(folder, ticket->text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	bool is_made = file >= 0 && fchmod(file, FILE_MODE) == 0;

	if (file >= 0)
		close(file);
	return is_made;
}

bool tp_upload_create(const char *state_dir, struct tp_upload_ticket *ticket,
		      struct tp_error *error)
{
	char *path = tp_format("%s/%s", state_dir, folder_name);
	bool exists = mkdir(path, FOLDER_MODE) == 0 || errno == EEXIST;
	int descriptor = exists ? open(path, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
	DIR *folder = descriptor >= 0 ? fdopendir(descriptor) : NULL;
	bool is_made = (folder && create_in(descriptor, ticket)) ||
		       tp_fail(error, "cannot make a file in %s: %s", path, strerror(errno));

	if (folder) {
		remove_abandoned(folder);
		closedir(folder);
	}
	free(path);
	return is_made;
}

/* Each side checks the ticket, so that neither can lead the other to some other file. */
static int open_upload(const char *state_dir, const char *ticket, int access,
		       struct tp_error *error)
{
	size_t length = sizeof(struct tp_upload_ticket) - 1;

	if (strspn(ticket, "0123456789abcdef") != length || ticket[length] != '\0') {
		tp_fail(error, "that is not the ticket of an upload");
		return -1;
	}

	char *path = tp_format("%s/%s/%s", state_dir, folder_name, ticket);
	int file = open(path, access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (file < 0)
		tp_fail(error, "cannot open the upload %s: %s", path, strerror(errno));
	else if (access == O_RDONLY)
		unlink(path);
	free(path);
	return file;
}

int tp_upload_take(const char *state_dir, const char *ticket, struct tp_error *error)
{
	return open_upload(state_dir, ticket, O_RDONLY, error);
}

static bool copy(int input, int output, size_t limit, struct tp_error *error)
{
	char chunk[CHUNK_SIZE];

	for (size_t total = 0; total <= limit;) {
		ssize_t size = read(input, chunk, sizeof(chunk));

		if (size <= 0)
			return size == 0 || tp_fail(error, "cannot read it: %s", strerror(errno));
		errno = ENOSPC; /* What a short write means. */
		if (write(output, chunk, (size_t)size) != size)
			return tp_fail(error, "cannot copy it to the state folder: %s",
				       strerror(errno));
		total += (size_t)size;
	}
	return true;
}

bool tp_upload_fill(const char *state_dir, const char *ticket, int input, size_t limit,
		    struct tp_error *error)
{
	int output = open_upload(state_dir, ticket, O_WRONLY, error);

	if (output < 0)
		return false;

	bool is_filled = copy(input, output, limit, error);

	/* A part of it is of no use, and may be what fills the disk. */
	if (!is_filled && ftruncate(output, 0) != 0)
		tp_fail(error, "cannot copy it to the state folder: %s", strerror(errno));
	close(output);
	return is_filled;
}
