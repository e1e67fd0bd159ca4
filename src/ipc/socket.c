#include "ipc/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

typedef int socket_opener(const struct sockaddr_un *address);

static void close_keeping_errno(int fd)
{
	int cause = errno;

	close(fd);
	errno = cause;
}

static int new_socket(void)
{
	return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int connect_to(const struct sockaddr_un *address)
{
	int fd = new_socket();

	if (fd < 0 || connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0)
		return fd;
	close_keeping_errno(fd);
	return -1;
}

static bool is_stale(const struct sockaddr_un *address)
{
	struct stat status;

	if (lstat(address->sun_path, &status) != 0 || !S_ISSOCK(status.st_mode))
		return false;

	int fd = connect_to(address);

	if (fd < 0)
		return errno == ECONNREFUSED;
	close(fd);
	return false;
}

static int listen_on(const struct sockaddr_un *address)
{
	if (is_stale(address))
		unlink(address->sun_path);

	int fd = new_socket();

	if (fd < 0)
		return -1;
	/* Linux gives the file the mode of the unbound socket, so it is never open to others. */
	if (fchmod(fd, 0600) == 0 &&
	    bind(fd, (const struct sockaddr *)address, sizeof(*address)) == 0 &&
	    listen(fd, SOMAXCONN) == 0)
		return fd;
	close_keeping_errno(fd);
	return -1;
}

static int open_in_folder(const char *folder, const char *name, socket_opener *open_socket)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	const int room = sizeof(address.sun_path);

	if (snprintf(address.sun_path, room, "%s/%s", folder, name) < room)
		return open_socket(&address);

	/* The path is too long, but /proc has a short one for any open folder. */
	int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int fd = -1;

	if (folder_fd < 0)
		return -1;
	if (snprintf(address.sun_path, room, "/proc/self/fd/%d/%s", folder_fd, name) < room)
		fd = open_socket(&address);
	else
		errno = ENAMETOOLONG;
	close_keeping_errno(folder_fd);
	return fd;
}

/* The folder's owner can put anything under that name meanwhile, so it is opened and checked. */
static bool give_to_owner(int folder_fd, const char *name)
{
	struct stat folder, file;

	if (fstat(folder_fd, &folder) != 0)
		return false;
	if (geteuid() != 0 || folder.st_uid == 0)
		return true;

	int fd = openat(folder_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		return false;
	errno = ENOTSOCK;

	bool given = fstat(fd, &file) == 0 && S_ISSOCK(file.st_mode) && file.st_nlink == 1 &&
		     fchownat(fd, "", folder.st_uid, folder.st_gid, AT_EMPTY_PATH) == 0;

	close_keeping_errno(fd);
	return given;
}

int tp_socket_listen(const char *folder, const char *name)
{
	int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder_fd < 0)
		return -1;

	int fd = open_in_folder(folder, name, listen_on);

	if (fd >= 0 && !give_to_owner(folder_fd, name)) {
		close_keeping_errno(fd);
		fd = -1;
	}
	close_keeping_errno(folder_fd);
	return fd;
}

int tp_socket_connect(const char *folder, const char *name)
{
	return open_in_folder(folder, name, connect_to);
}
