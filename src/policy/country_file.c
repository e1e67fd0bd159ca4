#include "policy/country_file.h"

#include "config/state_file.h"
#include "policy/country_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static struct tp_state_file kept_in(const char *state_dir)
{
	return (struct tp_state_file){state_dir, ".", .name = "last-countries.mmdb"};
}

static int open_to_read(const char *path)
{
	return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* A read lease is refused while there is a writer. One that comes before it is given back raises a
 * signal, for which SIGURG is chosen because it is ignored. */
static bool has_writer(int file)
{
	if (fcntl(file, F_SETSIG, SIGURG) != 0 || fcntl(file, F_SETLEASE, F_RDLCK) != 0)
		return errno == EAGAIN;
	fcntl(file, F_SETLEASE, F_UNLCK);
	return false;
}

bool tp_country_file_is_busy(const char *path)
{
	int file = open_to_read(path);
	bool is_busy = file >= 0 && has_writer(file);

	if (file >= 0)
		close(file);
	return is_busy;
}

/* As much as there is, up to `size`. */
static bool copy_bytes(int to, int from, uint64_t size)
{
	ssize_t count = 1;

	for (off_t done = 0; count > 0 && (uint64_t)done < size;)
		count = sendfile(to, from, &done, size - (uint64_t)done);
	return count >= 0;
}

static bool copy_whole(int copy, int file, struct tp_file_stamp stamp, struct tp_error *error)
{
	struct stat status;

	if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
		return tp_fail(error, "it is not a regular file");
	if (stamp.size == 0)
		return tp_fail(error, "it is empty");
	if (stamp.size > (uint64_t)TP_MAX_COUNTRY_FILE_MB << 20)
		return tp_fail(error, "it is larger than %d MB", TP_MAX_COUNTRY_FILE_MB);
	if (!copy_bytes(copy, file, stamp.size))
		return tp_fail(error, "%s", strerror(errno));
	return (!has_writer(file) && tp_file_stamp_equal(stamp, tp_file_stamp_of(file))) ||
	       tp_fail(error, "it is being written");
}

static struct tp_list *read_from_copy(int file, const char *name, struct tp_error *error)
{
	struct tp_file_stamp stamp = tp_file_stamp_of(file);
	int copy = memfd_create("countries", MFD_CLOEXEC);
	struct tp_list *list = NULL;

	if (copy < 0) {
		tp_fail(error, "no room for a copy: %s", strerror(errno));
		return NULL;
	}
	if (copy_whole(copy, file, stamp, error))
		list = tp_country_tree_read(copy, name, error);
	if (!list) {
		close(copy);
		return NULL;
	}
	list->origin.stamp = stamp;
	list->origin.copy = copy;
	return list;
}

struct tp_list *tp_country_file_read(const char *path, const char *name, struct tp_error *error)
{
	int file = open_to_read(path);
	struct tp_list *list = NULL;
	struct tp_error cause;

	if (file >= 0) {
		list = read_from_copy(file, name, &cause);
		close(file);
	} else {
		tp_fail(&cause, "%s", strerror(errno));
	}
	if (!list)
		tp_fail(error, "countries.file: %s: %s", path, cause.text);
	return list;
}

static void drop_copy(struct tp_list *list)
{
	close(list->origin.copy);
	list->origin.copy = -1;
}

struct tp_list *tp_country_file_restore(const char *state_dir, const char *name,
					struct tp_error *error)
{
	FILE *stream;

	if (!tp_state_file_open(kept_in(state_dir), &stream, error))
		return NULL;
	if (!stream) {
		tp_state_file_fail(kept_in(state_dir), "is missing", error);
		return NULL;
	}

	struct tp_list *list = read_from_copy(fileno(stream), name, error);

	fclose(stream);
	if (list)
		drop_copy(list);
	return list;
}

static bool write_copy(FILE *stream, const void *contents)
{
	const struct tp_list_origin *origin = contents;

	return copy_bytes(fileno(stream), origin->copy, origin->stamp.size);
}

bool tp_country_file_keep(const char *state_dir, struct tp_list *list, struct tp_error *error)
{
	bool is_kept = tp_state_file_replace(kept_in(state_dir), write_copy, &list->origin, error);

	drop_copy(list);
	return is_kept;
}
