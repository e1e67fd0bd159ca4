#include "control/cluster/parcel.h"

#include "base/heap.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct tp_parcel *tp_parcel_create(const char *key)
{
	struct tp_parcel *parcel = tp_allocate(1, sizeof(*parcel));
	int descriptor = memfd_create("turnpike-parcel", MFD_CLOEXEC);

	parcel->key = tp_format("%s", key);
	parcel->file = descriptor >= 0 ? fdopen(descriptor, "w+") : NULL;
	if (!parcel->file)
		tp_fail(&parcel->error, "cannot make a file in memory: %s", strerror(errno));
	if (!parcel->file && descriptor >= 0)
		close(descriptor);
	return parcel;
}

void tp_parcel_destroy(struct tp_parcel *parcel)
{
	if (!parcel)
		return;
	if (parcel->file)
		fclose(parcel->file);
	free(parcel->key);
	free(parcel);
}

void tp_parcel_write_json(struct tp_parcel *parcel, json_t *contents)
{
	if (json_dumpf(contents, parcel->file, JSON_COMPACT) != 0)
		tp_fail(&parcel->error, "cannot write it to memory: %s", strerror(errno));
	json_decref(contents);
}

json_t *tp_parcel_read_json(struct tp_parcel *parcel)
{
	json_t *contents = json_loadf(parcel->file, JSON_REJECT_DUPLICATES, NULL);

	if (json_is_object(contents))
		return contents;
	json_decref(contents);
	tp_fail(&parcel->error, "what came is not a JSON object");
	return NULL;
}
