#include "base/text_file.h"

#include "base/heap.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>

char *tp_file_contents(const char *path, size_t most, size_t *size, struct tp_error *error)
{
	FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
	char *bytes = tp_allocate(most + 1, 1); /* The system backs only what is used. */
	bool is_read = false;

	*size = stream ? fread(bytes, 1, most + 1, stream) : 0;
	if (!stream || ferror(stream))
		tp_fail(error, "cannot read it: %s", strerror(errno));
	else if (*size > most)
		tp_fail(error, "it is longer than %zu MiB", most >> 20);
	else
		is_read = true;
	if (stream && stream != stdin)
		fclose(stream);
	if (is_read)
		return bytes;
	tp_free_wiped(bytes);
	return NULL;
}

char *tp_text_without_mark(const char *bytes, size_t *size)
{
	static const char mark[] = "\xef\xbb\xbf";

	if (*size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
		return g_convert(bytes, (gssize)*size, "UTF-8", "UTF-16", NULL, size, NULL);
	if (*size >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0) {
		bytes += strlen(mark);
		*size -= strlen(mark);
	}
	return memcpy(g_malloc0(*size + 1), bytes, *size);
}
