#include "config/name_tag.h"

#include <string.h>

#include <zlib.h>

uint32_t tp_name_tag(const char *name)
{
	return (uint32_t)crc32(0, (const uint8_t *)name, (unsigned)strlen(name));
}
