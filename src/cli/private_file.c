#include "cli/private_file.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_private(int fd)
{
	struct stat facts;

	return fstat(fd, &facts) == 0 &&
	       (!S_ISREG(facts.st_mode) || (fchmod(fd, 0600) == 0 && ftruncate(fd, 0) == 0));
}

FILE *tp_open_private(const char *path)
{
	bool is_standard = strcmp(path, "-") == 0;
	int fd = is_standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
			     : open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	FILE *file = fd >= 0 && (is_standard || make_private(fd)) ? fdopen(fd, "w") : NULL;

	if (!file) {
		tp_log("cannot write %s: %s", path, strerror(errno));
		if (fd >= 0)
			close(fd);
	}
	return file;
}
