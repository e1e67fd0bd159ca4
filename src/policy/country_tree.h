/* Turns a database in MaxMind's format into a list of countries, which needs the file no longer. */
#pragma once

#include "base/error.h"
#include "policy/lists.h"

enum {
	TP_MAX_COUNTRY_RANGES = 4000000, /* With neighbours of one country joined. */
	TP_MAX_COUNTRY_NETWORKS = 1 << 26,
};

/* The file is mapped meanwhile, so nobody may change it. Returns a list of this name, or NULL. */
struct tp_list *tp_country_tree_read(int descriptor, const char *name, struct tp_error *error);
