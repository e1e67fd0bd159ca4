/* The kernel's ways of writing a set of CPUs and a PCI address. Nothing here opens a file. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* From a list such as "0-3,8". The set is empty if the text starts with anything else. */
cpu_set_t tp_cpu_set_parse(const char *text);

struct tp_pci_name {
	char text[sizeof("00000000:00:00.0")];
};

/* The address that a DPDK device string starts with, as sysfs spells it: "0000:3b:00.0" for
 * "3B:0.0,option=1". False if there is none, as for a virtual port. */
bool tp_pci_name_of(const char *device, struct tp_pci_name *name);
