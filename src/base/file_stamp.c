#include "base/file_stamp.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static struct tp_file_stamp stamp(int base, const char *path)
{
	struct stat status;

	if (fstatat(base, path, &status, AT_EMPTY_PATH) != 0)
		return (struct tp_file_stamp){0};
	return (struct tp_file_stamp){status.st_dev, status.st_ino, (uint64_t)status.st_size,
				      (uint64_t)status.st_ctim.tv_sec * 1000000000 +
					      (uint64_t)status.st_ctim.tv_nsec};
}

struct tp_file_stamp tp_file_stamp_at(const char *path)
{
	return stamp(AT_FDCWD, path);
}

struct tp_file_stamp tp_file_stamp_of(int descriptor)
{
	return stamp(descriptor, "");
}

bool tp_file_stamp_equal(struct tp_file_stamp a, struct tp_file_stamp b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}
