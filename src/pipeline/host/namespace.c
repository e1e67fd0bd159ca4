#include "pipeline/host/namespace.h"

#include "base/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <rte_debug.h>

#define FOLDER "/run/netns"
#define OWN "/proc/thread-self/ns/net"

/* A new namespace copies some of these from the machine's. Turnpike checks sources itself. */
static const struct {
	const char *key, *value;
} settings[] = {
	{"ipv4/ip_forward", "0"},
	{"ipv4/conf/all/rp_filter", "0"},
	{"ipv4/conf/default/rp_filter", "0"},
	{"ipv4/conf/all/promote_secondaries", "1"},
	{"ipv6/conf/all/forwarding", "0"},
	{"ipv6/conf/default/disable_ipv6", "0"},
	{"ipv6/conf/default/accept_ra", "0"},
	{"ipv6/conf/default/accept_dad", "0"},
	{"ipv6/conf/default/addr_gen_mode", "1"},
	{"ipv6/conf/default/keep_addr_on_down", "1"},
};

static bool fail(struct tp_error *error, const char *name, const char *action)
{
	bool lacks_privilege = errno == EPERM || errno == EACCES || errno == EROFS;

	return tp_fail(error, "host: cannot %s the network namespace %s: %s%s", action, name,
		       strerror(errno),
		       lacks_privilege ? "; taps need CAP_SYS_ADMIN and CAP_NET_ADMIN, and under "
					 "systemd the drop-in that host.md describes"
				       : "");
}

static void close_keeping_errno(int fd)
{
	int reason = errno;

	if (fd >= 0)
		close(fd);
	errno = reason;
}

/* Returns the way back, or -1. A `target` of -1 is a new namespace. */
static int enter(int target)
{
	int home = open(OWN, O_RDONLY | O_CLOEXEC);

	if (home < 0 || (target < 0 ? unshare(CLONE_NEWNET) : setns(target, CLONE_NEWNET)) == 0)
		return home;
	close_keeping_errno(home);
	return -1;
}

static void leave(int home)
{
	if (setns(home, CLONE_NEWNET) != 0)
		rte_panic("cannot return from a network namespace\n");
	close_keeping_errno(home);
}

/* Mounts in the folder must reach other mount namespaces, so it has to be a shared mount. */
static bool share_folder(void)
{
	if (mount("", FOLDER, "none", MS_SHARED | MS_REC, NULL) == 0)
		return true;
	return errno == EINVAL && mount(FOLDER, FOLDER, "none", MS_BIND | MS_REC, NULL) == 0 &&
	       mount("", FOLDER, "none", MS_SHARED | MS_REC, NULL) == 0;
}

static bool make(const char *path)
{
	int home = share_folder() ? enter(-1) : -1;

	if (home < 0)
		return false;

	int file = open(path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0);
	bool is_made = file >= 0 && mount(OWN, path, "none", MS_BIND, NULL) == 0;

	close_keeping_errno(file);
	leave(home);
	return is_made;
}

static bool is_namespace(const char *path)
{
	struct statfs system;

	return statfs(path, &system) == 0 && system.f_type == NSFS_MAGIC;
}

/* The lock keeps two data planes from each making their own. */
static bool make_if_missing(struct tp_namespace *space, const char *path)
{
	if (is_namespace(path))
		return true;
	if (mkdir(FOLDER, 0755) == 0)
		chmod(FOLDER, 0755);
	else if (errno != EEXIST)
		return false;

	int folder = open(FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	for (unsigned tries = 0;
	     folder >= 0 && tries < 100 && flock(folder, LOCK_EX | LOCK_NB) != 0; tries++)
		usleep(10 * 1000);

	bool exists = folder >= 0 && (is_namespace(path) || (space->is_new = make(path)));

	close_keeping_errno(folder);
	return exists;
}

static bool is_own(int fd)
{
	struct stat own, other;

	return stat(OWN, &own) == 0 && fstat(fd, &other) == 0 && own.st_ino == other.st_ino;
}

/* An abstract socket's name belongs to its namespace, and is free again when its holder dies. */
static bool take_lock(struct tp_namespace *space, struct tp_error *error)
{
	struct sockaddr_un address = {AF_UNIX, "\0turnpike-dp"};

	space->lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (space->lock >= 0 &&
	    bind(space->lock, (struct sockaddr *)&address, sizeof(address)) == 0)
		return true;
	if (errno != EADDRINUSE)
		return fail(error, space->name, "lock");
	space->is_new = false;
	return tp_fail(error,
		       "host: another turnpike-dp has the network namespace %s; give each its own "
		       "host.namespaces",
		       space->name);
}

/* A kernel without IPv6 lacks its keys. */
static bool set(const char *key, const char *value)
{
	char *path = tp_format("/proc/sys/net/%s", key);
	int file = open(path, O_WRONLY | O_CLOEXEC);
	bool is_set = file >= 0 ? write(file, value, strlen(value)) > 0
				: errno == ENOENT && strncmp(key, "ipv6", 4) == 0;

	close_keeping_errno(file);
	free(path);
	return is_set;
}

static bool furnish(struct tp_namespace *space, struct tp_error *error)
{
	int on = 1;

	if (!take_lock(space, error))
		return false;
	for (size_t i = 0; i < TP_COUNT(settings); i++)
		if (!set(settings[i].key, settings[i].value))
			return fail(error, space->name, "set up");
	space->netlink = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
	if (!space->netlink || mnl_socket_bind(space->netlink, 0, MNL_SOCKET_AUTOPID) != 0)
		return fail(error, space->name, "talk to");
	/* With this, the kernel lists one device's addresses when asked for those. */
	mnl_socket_setsockopt(space->netlink, NETLINK_GET_STRICT_CHK, &on, sizeof(on));
	return true;
}

static bool open_at(struct tp_namespace *space, const char *path, struct tp_error *error)
{
	if (!make_if_missing(space, path))
		return fail(error, space->name, "make");
	space->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (space->fd >= 0 && is_own(space->fd))
		return tp_fail(error,
			       "host: turnpike-dp itself runs in the network namespace %s; choose "
			       "other host.namespaces",
			       space->name);

	int home = space->fd >= 0 ? enter(space->fd) : -1;

	if (home < 0)
		return fail(error, space->name, "enter");

	bool is_ready = furnish(space, error);

	leave(home);
	return is_ready;
}

bool tp_namespace_open(struct tp_namespace *space, const char *name, struct tp_error *error)
{
	char *path = tp_format(FOLDER "/%s", name);

	*space = (struct tp_namespace){.name = tp_format("%s", name), .fd = -1, .lock = -1};

	bool is_open = open_at(space, path, error);

	free(path);
	if (!is_open)
		tp_namespace_close(space, space->is_new);
	return is_open;
}

/* Someone may have given the name to another namespace since. */
static bool is_named(const struct tp_namespace *space, const char *path)
{
	struct stat own, named;

	return space->fd < 0 || (fstat(space->fd, &own) == 0 && stat(path, &named) == 0 &&
				 own.st_dev == named.st_dev && own.st_ino == named.st_ino);
}

void tp_namespace_close(struct tp_namespace *space, bool removes)
{
	char *path = tp_format(FOLDER "/%s", space->name);

	if (removes && is_named(space, path) && umount2(path, MNT_DETACH) == 0)
		unlink(path);
	if (space->netlink)
		mnl_socket_close(space->netlink);
	close_keeping_errno(space->lock);
	close_keeping_errno(space->fd);
	free(space->name);
	free(path);
}

int tp_namespace_open_socket(const struct tp_namespace *space, int domain, int type)
{
	int home = enter(space->fd);

	if (home < 0)
		return -1;

	int made = socket(domain, type | SOCK_CLOEXEC, 0);

	leave(home);
	return made;
}

int tp_namespace_open_file(const struct tp_namespace *space, const char *path, int flags)
{
	int home = enter(space->fd);

	if (home < 0)
		return -1;

	int file = open(path, flags | O_CLOEXEC);

	leave(home);
	return file;
}
