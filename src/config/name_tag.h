/* The number by which the members of a cluster, and saved sessions, know an interface or a zone. */
#pragma once

#include <stdint.h>

uint32_t tp_name_tag(const char *name);
