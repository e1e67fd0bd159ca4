/* Tells whether a file has changed, without reading it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* It is all zeros for a file that cannot be found. */
struct tp_file_stamp {
	uint64_t device, inode, size;
	uint64_t changed_ns; /* Of the inode, which no program can set back. */
};

struct tp_file_stamp tp_file_stamp_at(const char *path);
struct tp_file_stamp tp_file_stamp_of(int descriptor);
bool tp_file_stamp_equal(struct tp_file_stamp a, struct tp_file_stamp b);
