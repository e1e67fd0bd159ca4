#include "fuzz/input.h"

#include "base/heap.h"

#include <fcntl.h>
#include <ftw.h>
#include <jansson.h>
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
	setenv("CMOCKA_TEST_ABORT", "1", true);
	json_object_seed(1);
	/* What is made here lasts, and some of it is known only to memory that ASan cannot search.
	 */
	__lsan_disable();
	fuzz_start();
	__lsan_enable();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	fuzz_one((struct input){bytes, size});
	return 0;
}

struct input take_bytes(struct input *input, size_t size)
{
	struct input taken = {input->bytes, size < input->size ? size : input->size};

	input->bytes += taken.size;
	input->size -= taken.size;
	return taken;
}

struct input take_until(struct input *input, char separator)
{
	const uint8_t *end = memchr(input->bytes, separator, input->size);
	struct input taken = take_bytes(input, end ? (size_t)(end - input->bytes) : input->size);

	take_bytes(input, 1);
	return taken;
}

uint32_t take_number(struct input *input, size_t size)
{
	struct input taken = take_bytes(input, size);
	uint32_t number = 0;

	for (size_t i = 0; i < size; i++)
		number = number << 8 | (i < taken.size ? taken.bytes[i] : 0);
	return number;
}

char *text_of(struct input input)
{
	return strndup((const char *)input.bytes, input.size);
}

static void fill(int file, struct input contents)
{
	assert_int_equal(pwrite(file, contents.bytes, contents.size, 0), contents.size);
	assert_int_equal(ftruncate(file, (off_t)contents.size), 0);
}

const char *file_of(struct input input)
{
	static char *path;
	static int file;

	if (!path) {
		file = memfd_create("input", MFD_CLOEXEC);
		path = tp_format("/proc/self/fd/%d", file);
	}
	fill(file, input);
	return path;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
			UNUSED struct FTW *place)
{
	return remove(path);
}

static void remove_scratch_folder(void)
{
	nftw(scratch_folder(), remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
	static char *folder;

	if (!folder) {
		folder = tp_format("%s/turnpike-fuzz-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
		assert_non_null(mkdtemp(folder));
		atexit(remove_scratch_folder);
	}
	return folder;
}

void put_scratch_file(const char *path, struct input contents)
{
	char *whole = tp_format("%s/%s", scratch_folder(), path);
	int file = open(whole, O_WRONLY | O_CLOEXEC);

	if (file < 0) {
		for (char *slash = whole + strlen(scratch_folder());
		     (slash = strchr(slash + 1, '/'));) {
			*slash = '\0';
			mkdir(whole, 0700);
			*slash = '/';
		}
		file = open(whole, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	}
	fill(file, contents);
	close(file);
	free(whole);
}
