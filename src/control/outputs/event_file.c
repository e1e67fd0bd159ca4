#include "control/outputs/event_file.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	LONGEST_LINE = 4096,
	PIPE_WAIT_MS = 100,
};

static void cut_at(int fd, off_t size)
{
	if (ftruncate(fd, size) != 0)
		tp_log("the event log may hold half a line: %s", strerror(errno));
}

/* A process that is killed can leave one. Its event is still in the ring, and comes again. */
static void remove_half_line(int fd, int folder, const char *path)
{
	struct stat file;
	char tail[LONGEST_LINE];

	if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
		return;

	off_t start = file.st_size > LONGEST_LINE ? file.st_size - LONGEST_LINE : 0;
	int reader = openat(folder, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (reader < 0)
		return;

	ssize_t size = pread(reader, tail, sizeof(tail), start);
	const char *line_end = size > 0 ? memrchr(tail, '\n', size) : NULL;
	ssize_t whole = line_end ? line_end + 1 - tail : 0;

	close(reader);
	if (whole < size && (line_end || start == 0) && tail[whole] == '{')
		cut_at(fd, start + whole);
}

/* In another user's state folder, root follows no link, and gives that user what it creates. */
static int open_for_appending(int folder, const char *path)
{
	int flags = O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
	struct stat owner;

	if (path[0] == '/' || geteuid() != 0 || fstat(folder, &owner) != 0 || owner.st_uid == 0)
		return openat(folder, path, flags | O_CREAT, 0600);

	int fd = openat(folder, path, flags | O_CREAT | O_EXCL, 0600);

	if (fd < 0)
		return errno == EEXIST ? openat(folder, path, flags | O_NOFOLLOW) : -1;
	if (fchown(fd, owner.st_uid, owner.st_gid) != 0)
		tp_log("cannot give %s to the state folder's owner: %s", path, strerror(errno));
	return fd;
}

static bool is_open_as(const struct tp_event_file *file, int folder, const char *path)
{
	struct stat held, named;

	return file->fd >= 0 && fstat(file->fd, &held) == 0 &&
	       fstatat(folder, path, &named, 0) == 0 && held.st_dev == named.st_dev &&
	       held.st_ino == named.st_ino;
}

int tp_event_file_open(struct tp_event_file *file, const char *path)
{
	int folder = open(file->state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int cause = 0;

	if (folder < 0)
		return errno;
	if (!is_open_as(file, folder, path)) {
		tp_event_file_close(file);
		file->fd = open_for_appending(folder, path);
		if (file->fd >= 0)
			remove_half_line(file->fd, folder, path);
		else
			cause = errno;
	}
	close(folder);
	return cause;
}

void tp_event_file_close(struct tp_event_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
}

int tp_event_file_write(struct tp_event_file *file, const char *lines, size_t size, size_t *done)
{
	off_t old_size = lseek(file->fd, 0, SEEK_END); /* Negative for a pipe. */
	size_t done_before = *done;
	int cause = 0;

	while (cause == 0 && *done < size) {
		ssize_t written = write(file->fd, lines + *done, size - *done);

		if (written >= 0)
			*done += written;
		else if (errno != EINTR)
			cause = errno;
	}
	if (cause == EAGAIN) {
		poll(&(struct pollfd){.fd = file->fd, .events = POLLOUT}, 1, PIPE_WAIT_MS);
	} else if (cause != 0 && old_size >= 0 && *done > done_before) {
		cut_at(file->fd, old_size);
		*done = done_before;
	}
	return cause;
}
