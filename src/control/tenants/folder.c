#include "control/tenants/folder.h"

#include "base/heap.h"
#include "base/log.h"
#include "config/tenant.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	PASSABLE = 0711,
	CLOSED = 0700,
};

char *tp_tenant_folder(const char *state_dir, const char *tenant)
{
	return tp_format("%s/" TP_TENANTS_FOLDER "/%s", state_dir, tenant);
}

/* Closes `parent`. Root follows no link, and gives what it makes to the parent's owner. */
static int enter(int parent, const char *name)
{
	if (parent < 0)
		return -1;

	struct stat owner;
	bool is_new = fstat(parent, &owner) == 0 && mkdirat(parent, name, CLOSED) == 0;
	int fd = is_new || errno == EEXIST
			 ? openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
			 : -1;
	int cause = errno;

	if (fd >= 0 && is_new &&
	    (fchmod(fd, PASSABLE) != 0 ||
	     (geteuid() == 0 && fchown(fd, owner.st_uid, owner.st_gid) != 0)))
		tp_log("cannot set the rights of the folder %s: %s", name, strerror(errno));
	close(parent);
	errno = cause;
	return fd;
}

bool tp_tenant_folder_make(const char *state_dir, const char *tenant)
{
	int top = open(state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int fd = enter(enter(top, TP_TENANTS_FOLDER), tenant);

	return fd >= 0 && close(fd) == 0;
}

void tp_tenant_folder_retire(const char *state_dir, const char *tenant, unsigned revision)
{
	char *from = tp_tenant_folder(state_dir, tenant);
	char *to = tp_format("%s/" TP_TENANTS_FOLDER "/.%s.%u", state_dir, tenant, revision);

	if (fchmodat(AT_FDCWD, from, CLOSED, AT_SYMLINK_NOFOLLOW) != 0 || rename(from, to) != 0)
		tp_log("cannot set %s aside: %s", from, strerror(errno));
	free(from);
	free(to);
}
