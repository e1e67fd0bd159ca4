#include "base/sysfs_text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

cpu_set_t tp_cpu_set_parse(const char *text)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (char *end; isdigit((unsigned char)*text); text = end + (*end == ',')) {
		unsigned long first = strtoul(text, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, &cpus);
	}
	return cpus;
}

/* Steps over a hexadecimal number and the character `then`. The text's end does for a comma. */
static bool take_field(const char **text, char then, unsigned long *out)
{
	char *end;

	*out = strtoul(*text, &end, 16);
	if (!isxdigit((unsigned char)**text) || (*end != then && (then != ',' || *end != '\0')))
		return false;
	*text = end + 1;
	return true;
}

static bool name_in_domain(unsigned long domain, const char *text, struct tp_pci_name *name)
{
	unsigned long bus, slot, function;

	if (!take_field(&text, ':', &bus) || !take_field(&text, '.', &slot) ||
	    !take_field(&text, ',', &function))
		return false;
	return snprintf(name->text, sizeof(name->text), "%04lx:%02lx:%02lx.%lx", domain, bus, slot,
			function) < (int)sizeof(name->text);
}

bool tp_pci_name_of(const char *device, struct tp_pci_name *name)
{
	unsigned long domain;

	return name_in_domain(0, device, name) ||
	       (take_field(&device, ':', &domain) && name_in_domain(domain, device, name));
}
