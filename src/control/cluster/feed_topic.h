#pragma once

#include "config/feed_kind.h"

/* The name of a feed's item, on the heap. */
char *tp_feed_item(const char *name, const struct tp_feed_kind *kind);
