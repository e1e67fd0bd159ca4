/* What every fuzzer shares: libFuzzer's entry points, and ways to read one input.
 *
 * A fuzzer states its properties with cmocka's assertions, which abort here. It keeps no state from
 * one input to the next, so that a finding can be replayed from its file alone. */
#pragma once

#include "unit.h"

#include <stdbool.h>

/* What is left of an input. Past its end, it reads as zeros. */
struct input {
	const uint8_t *bytes;
	size_t size;
};

/* Each fuzzer defines these two. */
void fuzz_start(void);
void fuzz_one(struct input input);

/* Up to `size` bytes. */
struct input take_bytes(struct input *input, size_t size);
/* Up to the next `separator`, which is skipped. */
struct input take_until(struct input *input, char separator);
/* In network order, from `size` bytes. */
uint32_t take_number(struct input *input, size_t size);

/* On the heap. */
char *text_of(struct input input);
/* The path of a file in memory that holds the input, until the next call. */
const char *file_of(struct input input);

/* An empty folder, the same at each call, which is removed when the fuzzer ends. */
const char *scratch_folder(void);
/* Replaces a file under that folder, and makes the folders on its way. */
void put_scratch_file(const char *path, struct input contents);
