#include "cli/doctor/machine.h"

#include "base/heap.h"
#include "base/sysfs_text.h"
#include "config/storage.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/openat2.h>

enum {
	MAX_TEXT = 1 << 20
};

struct tp_machine {
	int root;
	struct tp_config_storage *kept;
	char buffer[MAX_TEXT + 1]; /* For the file that is being read. */
};

/* An absolute link in a copy of a machine must not lead out to the machine that reads the copy.
 * Only where the kernel has no openat2 can it do so. */
static int open_path(struct tp_machine *machine, int flags, const char *format, va_list arguments)
{
	char *path = tp_format_list(format, arguments);
	struct open_how how = {.flags = flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
	int file = (int)syscall(SYS_openat2, machine->root, path, &how, sizeof(how));

	if (file < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
		file = openat(machine->root, path + strspn(path, "/"), flags | O_CLOEXEC);
	free(path);
	return file;
}

/* Opens the path that is the calling function's last named parameter. */
#define OPEN(machine, flags, path) \
	({ \
		va_list arguments; \
		va_start(arguments, path); \
		int opened = open_path(machine, flags, path, arguments); \
		va_end(arguments); \
		opened; \
	})

/* Without O_NONBLOCK, a named pipe in a file's place would be waited for. */
#define FOR_READING (O_RDONLY | O_NONBLOCK)

struct tp_machine *tp_machine_open(const char *root, struct tp_error *error)
{
	int folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0) {
		tp_fail(error, "cannot open %s: %s", root, strerror(errno));
		return NULL;
	}

	struct tp_machine *machine = tp_allocate(1, sizeof(*machine));

	machine->root = folder;
	machine->kept = tp_storage_create();
	if (isdigit((unsigned char)*tp_machine_text(machine, "/sys/devices/system/cpu/online")))
		return machine;
	tp_fail(error, "%s is not a host's root: it lists no CPU in sys/devices/system/cpu/online",
		root);
	tp_machine_close(machine);
	return NULL;
}

void tp_machine_close(struct tp_machine *machine)
{
	close(machine->root);
	tp_storage_destroy(machine->kept);
	free(machine);
}

const char *tp_machine_keep(struct tp_machine *machine, char *text)
{
	return tp_storage_adopt(machine->kept, text);
}

static const char *read_and_close(struct tp_machine *machine, int file)
{
	if (file < 0)
		return "";

	char *buffer = machine->buffer;
	size_t size = 0;
	ssize_t got;

	while ((got = read(file, buffer + size, MAX_TEXT - size)) > 0)
		size += got;
	close(file);
	while (size > 0 && isspace((unsigned char)buffer[size - 1]))
		size--;
	buffer[size] = '\0';
	return tp_storage_copy(machine->kept, buffer);
}

const char *tp_machine_text(struct tp_machine *machine, const char *path, ...)
{
	return read_and_close(machine, OPEN(machine, FOR_READING, path));
}

long long tp_machine_number(struct tp_machine *machine, const char *path, ...)
{
	const char *text = read_and_close(machine, OPEN(machine, FOR_READING, path));

	return isdigit((unsigned char)*text) ? strtoll(text, NULL, 0) : -1;
}

cpu_set_t tp_machine_cpus(struct tp_machine *machine, const char *path, ...)
{
	return tp_cpu_set_parse(read_and_close(machine, OPEN(machine, FOR_READING, path)));
}

const char *tp_machine_link(struct tp_machine *machine, const char *path, ...)
{
	int link = OPEN(machine, O_PATH | O_NOFOLLOW, path);
	char target[PATH_MAX] = "";

	if (link < 0)
		return "";

	bool is_link = readlinkat(link, "", target, sizeof(target) - 1) > 0;

	close(link);
	return is_link ? tp_storage_copy(machine->kept, basename(target)) : "";
}

bool tp_machine_has(struct tp_machine *machine, const char *path, ...)
{
	int file = OPEN(machine, O_PATH, path);

	if (file >= 0)
		close(file);
	return file >= 0;
}

long long tp_machine_size(struct tp_machine *machine, const char *path, ...)
{
	int file = OPEN(machine, O_PATH, path);
	struct stat status = {.st_size = -1};

	if (file >= 0) {
		fstat(file, &status);
		close(file);
	}
	return status.st_size;
}

const char *const *tp_machine_list(struct tp_machine *machine, const char *pattern,
				   const char *path, ...)
{
	int folder = OPEN(machine, O_PATH | O_DIRECTORY, path);
	struct dirent **entries = NULL;
	int count = folder < 0 ? 0 : scandirat(folder, ".", &entries, NULL, alphasort);
	const char **names =
		tp_storage_allocate(machine->kept, count > 0 ? count + 1 : 1, sizeof(*names));

	for (int i = 0, listed = 0; i < count; i++) {
		if (fnmatch(pattern, entries[i]->d_name, FNM_PERIOD) == 0)
			names[listed++] = tp_storage_copy(machine->kept, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	if (folder >= 0)
		close(folder);
	return names;
}

uint64_t tp_machine_memory(struct tp_machine *machine, const char *field)
{
	const char *line = strstr(tp_machine_text(machine, "/proc/meminfo"), field);

	return line ? strtoull(line + strcspn(line, " \t"), NULL, 10) << 10 : 0;
}

bool tp_has_word(const char *text, const char *word)
{
	static const char spaces[] = " \t\n";

	for (size_t length; *text; text += length + strspn(text + length, spaces)) {
		length = strcspn(text, spaces);
		if (length == strlen(word) && strncmp(text, word, length) == 0)
			return true;
	}
	return false;
}
