#include "ipc/state_dir.h"

#include "base/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool tp_state_dir_create(const char *state_dir, struct tp_error *error)
{
	if (mkdir(state_dir, 0700) == 0 || errno == EEXIST)
		return true;
	return tp_fail(error, "cannot create the state folder %s: %s", state_dir, strerror(errno));
}

/* So that a lock which root made does not shut out a daemon that runs as the folder's owner. */
static bool give_to_owner(int fd, const char *state_dir)
{
	struct stat folder;

	if (geteuid() != 0)
		return true;
	return stat(state_dir, &folder) == 0 &&
	       (folder.st_uid == 0 || fchown(fd, folder.st_uid, folder.st_gid) == 0);
}

/* The file stays for ever: removing it would let two processes lock two files of one name.
 * Only a new file is given away, because an old one could be a hard link to any of root's. */
static int open_lock(const char *state_dir, const char *program, struct tp_error *error)
{
	char *path = tp_format("%s/%s.lock", state_dir, program);
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	bool usable = fd >= 0 && give_to_owner(fd, state_dir);

	if (fd < 0 && errno == EEXIST) {
		fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
		usable = fd >= 0;
	}
	if (!usable)
		tp_fail(error, "cannot use the state folder %s: %s", state_dir, strerror(errno));
	if (!usable && fd >= 0)
		close(fd);
	free(path);
	return usable ? fd : -1;
}

static bool fail_as_taken(const char *state_dir, const char *program, struct tp_error *error)
{
	return tp_fail(error, "%s is already running on %s", program, state_dir);
}

bool tp_state_dir_lock(const char *state_dir, const char *program, struct tp_error *error)
{
	struct flock lock = {.l_type = F_WRLCK};
	int fd = open_lock(state_dir, program, error);

	if (fd < 0)
		return false;
	if (fcntl(fd, F_OFD_SETLK, &lock) == 0)
		return true; /* The descriptor is the lock, so it stays open. */

	int cause = errno;

	close(fd);
	if (cause == EAGAIN || cause == EACCES)
		return fail_as_taken(state_dir, program, error);
	return tp_fail(error, "cannot lock the state folder %s: %s", state_dir, strerror(cause));
}

bool tp_state_dir_check_free(const char *state_dir, const char *program, struct tp_error *error)
{
	struct flock lock = {.l_type = F_WRLCK};
	int fd = open_lock(state_dir, program, error);

	if (fd < 0)
		return false;

	bool taken = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;

	close(fd);
	return !taken || fail_as_taken(state_dir, program, error);
}
