/* The memory of one configuration. Its parts share sets and point at each other freely, because
 * they are all released together. */
#pragma once

#include "base/range_set.h"

struct tp_config_storage *tp_storage_create(void);
void tp_storage_destroy(struct tp_config_storage *storage);

/* Zeroed. */
void *tp_storage_allocate(struct tp_config_storage *storage, size_t count, size_t size);
/* NULL gives NULL. */
const char *tp_storage_copy(struct tp_config_storage *storage, const char *text);
/* Takes over a block from the heap, and returns it. */
void *tp_storage_adopt(struct tp_config_storage *storage, void *block);
/* Normalises `set` and takes over its ranges. It must not change afterwards. */
void tp_storage_seal(struct tp_config_storage *storage, struct tp_range_set *set);
