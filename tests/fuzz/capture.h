/* The packet fuzzer's part for captures: what `capture` prints and writes, and what `replay` reads.
 */
#pragma once

#include "fuzz/input.h"

/* `link_choice` picks the link type of a file in which the frame is found. */
void check_captures(struct input frame, unsigned link_choice);
