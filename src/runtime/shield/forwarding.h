/* Whether the kernel would forward what arrives on one of its interfaces, once no XDP program
 * stands in its way. */
#pragma once

#include <stdbool.h>

bool tp_kernel_forwards(const char *interface);
