/* A frame in one line, for a terminal. No byte of it is printed as text. */
#pragma once

#include "cli/capture/frame.h"

void tp_frame_print_summary(const struct tp_frame *frame);
