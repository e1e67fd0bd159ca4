#include "control/outputs/tenant_file.h"

#include "base/heap.h"
#include "config/tenant.h"
#include "control/outputs/event_file.h"
#include "control/tenants/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

/* An ACL can name both groups, and unlike chown needs no membership of them. */
static int set_acl(int fd, gid_t low, gid_t high)
{
	typedef struct posix_acl_xattr_entry entry;
	struct {
		struct posix_acl_xattr_header header;
		entry entries[6];
	} acl = {.header = {POSIX_ACL_XATTR_VERSION}};
	entry *next = acl.entries;

	*next++ = (entry){ACL_USER_OBJ, ACL_READ | ACL_WRITE, ACL_UNDEFINED_ID};
	*next++ = (entry){ACL_GROUP_OBJ, 0, ACL_UNDEFINED_ID};
	if (low != TP_NO_GROUP)
		*next++ = (entry){ACL_GROUP, ACL_READ, low};
	if (high != TP_NO_GROUP && high != low)
		*next++ = (entry){ACL_GROUP, ACL_READ, high};
	*next++ = (entry){ACL_MASK, ACL_READ, ACL_UNDEFINED_ID};
	*next++ = (entry){ACL_OTHER, 0, ACL_UNDEFINED_ID};
	return fsetxattr(fd, "system.posix_acl_access", &acl, (char *)next - (char *)&acl, 0);
}

/* The rights of a pipe or a device are left to whoever made it. */
static int let_read(int fd, struct tp_access access)
{
	gid_t one = access.reader_group != TP_NO_GROUP ? access.reader_group : access.admin_group;
	struct stat file;

	if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) ||
	    set_acl(fd, MIN(access.admin_group, access.reader_group),
		    MAX(access.admin_group, access.reader_group)) == 0)
		return 0;
	if (errno == ENOTSUP && fchown(fd, TP_NO_USER, one) == 0 &&
	    fchmod(fd, one != TP_NO_GROUP ? 0640 : 0600) == 0)
		return 0;
	return errno;
}

static bool exists(const char *state_dir, const char *path)
{
	char *whole = tp_format("%s/%s", *path == '/' ? "" : state_dir, path);
	bool is_there = access(whole, F_OK) == 0;

	free(whole);
	return is_there;
}

static int append(const char *state_dir, const char *path, struct tp_access access,
		  const char *lines, size_t size, size_t *done)
{
	struct tp_event_file file = {state_dir, -1};
	int cause = tp_event_file_open(&file, path);

	if (cause != 0)
		return cause;

	int rights = let_read(file.fd, access);

	cause = tp_event_file_write(&file, lines, size, done);
	tp_event_file_close(&file);
	return cause ?: rights;
}

int tp_tenant_file_append(const char *state_dir, const struct tp_roster_entry *tenant,
			  const char *path, const char *lines, size_t size, size_t *done)
{
	char *usual = tp_format(TP_TENANT_LOG, tenant->name);
	int cause = 0;

	if (size > 0 && !path && !tp_tenant_folder_make(state_dir, tenant->name))
		cause = errno;
	else if (size > 0 || exists(state_dir, path ?: usual))
		cause = append(state_dir, path ?: usual, tenant->access, lines, size, done);
	free(usual);
	return cause;
}
