#include "runtime/shield/forwarding.h"

#include "base/heap.h"

#include <stdio.h>
#include <stdlib.h>

static bool is_on(const char *family, const char *interface)
{
	char *path = tp_format("/proc/sys/net/%s/conf/%s/forwarding", family, interface);
	FILE *file = fopen(path, "re");

	free(path);
	if (!file)
		return false;

	bool on = fgetc(file) != '0';

	fclose(file);
	return on;
}

/* IPv6 has one switch for all interfaces. */
bool tp_kernel_forwards(const char *interface)
{
	return is_on("ipv4", interface) || is_on("ipv6", "all");
}
