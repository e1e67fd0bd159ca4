/* Output that only its owner should read, such as packets. */
#pragma once

#include <stdio.h>

/* Creates or empties the file, with mode 0600; a pipe or a device is left as it is. "-" gives a
 * stream of its own on standard output. Returns NULL after logging. */
FILE *tp_open_private(const char *path);
