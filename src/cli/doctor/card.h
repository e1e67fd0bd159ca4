/* A PCI device, as sysfs describes it. Its text belongs to the machine that it was read from. */
#pragma once

#include "cli/doctor/machine.h"

#define TP_PCI_DEVICES "/sys/bus/pci/devices"

enum tp_card_family {
	TP_CARD_OTHER,
	TP_CARD_I40E,
	TP_CARD_ICE,
	TP_CARD_IAVF,
	TP_CARD_MLX, /* DPDK shares it with the kernel's driver, and needs no VFIO. */
};

struct tp_card {
	const char *address;
	const char *name; /* For messages: the address, with its port if it has one. */
	const char *arguments; /* What follows the address in the port's device. */
	const char *driver; /* Empty if it is bound to none. */
	enum tp_card_family family;
	bool is_network;
	int node; /* -1 if the firmware does not say. */
	const char *host_interface; /* NULL unless the host has addresses or routes on the card. */
};

struct tp_card tp_card_read(struct tp_machine *machine, const char *address);
/* The address in a port's device as sysfs spells it, or NULL for a virtual port. */
const char *tp_card_address(struct tp_machine *machine, const char *device);

/* The name of its driver in DPDK if the package depends on that, and otherwise NULL. */
const char *tp_card_supported_by(const struct tp_card *card);
bool tp_card_is_on_uio(const struct tp_card *card);
/* Whether DPDK would drive it with physical addresses, there being no IOMMU to translate. */
bool tp_card_bypasses_iommu(struct tp_machine *machine, const struct tp_card *card);
