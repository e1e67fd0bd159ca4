#include "cli/doctor/card.h"

#include "base/heap.h"
#include "base/sysfs_text.h"

#include <stdlib.h>
#include <string.h>

enum {
	INTEL = 0x8086,
	MELLANOX = 0x15b3,
	NETWORK_CLASS = 0x02,
	MAX_STACKED_INTERFACES = 8,
};

/* The devices that DPDK 22.11's drivers take. */
static const struct models {
	enum tp_card_family family;
	uint16_t first, last;
} intel_models[] = {
	{TP_CARD_I40E, 0x0cf8, 0x0cf8}, {TP_CARD_I40E, 0x0d58, 0x0d58},
	{TP_CARD_I40E, 0x101f, 0x101f}, {TP_CARD_I40E, 0x104e, 0x104f},
	{TP_CARD_I40E, 0x1572, 0x1572}, {TP_CARD_I40E, 0x1574, 0x1574},
	{TP_CARD_I40E, 0x1580, 0x1581}, {TP_CARD_I40E, 0x1583, 0x158b},
	{TP_CARD_I40E, 0x15ff, 0x15ff}, {TP_CARD_I40E, 0x37ce, 0x37d3},
	{TP_CARD_ICE, 0x0dbd, 0x0dbd},  {TP_CARD_ICE, 0x0dcd, 0x0dcd},
	{TP_CARD_ICE, 0x124c, 0x124f},  {TP_CARD_ICE, 0x151d, 0x151d},
	{TP_CARD_ICE, 0x1591, 0x1593},  {TP_CARD_ICE, 0x1599, 0x159b},
	{TP_CARD_ICE, 0x1888, 0x1888},  {TP_CARD_ICE, 0x188a, 0x189a},
	{TP_CARD_ICE, 0x579c, 0x579f},  {TP_CARD_IAVF, 0x154c, 0x154c},
	{TP_CARD_IAVF, 0x1571, 0x1571}, {TP_CARD_IAVF, 0x1889, 0x1889},
	{TP_CARD_IAVF, 0x37cd, 0x37cd},
};

static enum tp_card_family family_of(long long vendor, long long model)
{
	for (size_t i = 0; vendor == INTEL && i < TP_COUNT(intel_models); i++)
		if (model >= intel_models[i].first && model <= intel_models[i].last)
			return intel_models[i].family;
	return vendor == MELLANOX ? TP_CARD_MLX : TP_CARD_OTHER;
}

/* Every interface that is up has a link-local address, so that one says nothing. */
static bool has_ipv6_address(struct tp_machine *machine, const char *interface)
{
	char *table = tp_format("%s", tp_machine_text(machine, "/proc/net/if_inet6"));
	bool found = false;

	for (char *rest = table, *line; !found && (line = strsep(&rest, "\n"));)
		found = strncmp(line, "fe80", 4) != 0 && tp_has_word(line, interface);
	free(table);
	return found;
}

/* The addresses may be on a VLAN, a bond or a bridge above the interface. */
static bool carries_addresses(struct tp_machine *machine, const char *interface, unsigned depth)
{
	if (tp_has_word(tp_machine_text(machine, "/proc/net/route"), interface) ||
	    has_ipv6_address(machine, interface))
		return true;

	const char *const *uppers =
		tp_machine_list(machine, "upper_*", "/sys/class/net/%s", interface);

	for (; *uppers && depth < MAX_STACKED_INTERFACES; uppers++)
		if (carries_addresses(machine, *uppers + strlen("upper_"), depth + 1))
			return true;
	return false;
}

static const char *host_interface_of(struct tp_machine *machine, const char *address)
{
	/* A virtio card has its interface one level down. */
	const char *virtio = *tp_machine_list(machine, "virtio*", TP_PCI_DEVICES "/%s", address);
	const char *const *names = tp_machine_list(machine, "*", TP_PCI_DEVICES "/%s/%s/net",
						   address, virtio ? virtio : ".");

	while (*names && !carries_addresses(machine, *names, 0))
		names++;
	return *names;
}

struct tp_card tp_card_read(struct tp_machine *machine, const char *address)
{
	long long class = tp_machine_number(machine, TP_PCI_DEVICES "/%s/class", address);

	return (struct tp_card){
		.address = address,
		.name = address,
		.arguments = "",
		.driver = tp_machine_link(machine, TP_PCI_DEVICES "/%s/driver", address),
		.family =
			family_of(tp_machine_number(machine, TP_PCI_DEVICES "/%s/vendor", address),
				  tp_machine_number(machine, TP_PCI_DEVICES "/%s/device", address)),
		.is_network = class >= 0 && class >> 16 == NETWORK_CLASS,
		.node = (int)tp_machine_number(machine, TP_PCI_DEVICES "/%s/numa_node", address),
		.host_interface = host_interface_of(machine, address),
	};
}

const char *tp_card_address(struct tp_machine *machine, const char *device)
{
	struct tp_pci_name name;

	if (!tp_pci_name_of(device, &name))
		return NULL;
	return tp_machine_keep(machine, tp_format("%s", name.text));
}

const char *tp_card_supported_by(const struct tp_card *card)
{
	static const char *const drivers[TP_CARD_MLX + 1] = {
		[TP_CARD_I40E] = "i40e",
		[TP_CARD_ICE] = "ice",
		[TP_CARD_IAVF] = "iavf",
	};

	return drivers[card->family];
}

bool tp_card_is_on_uio(const struct tp_card *card)
{
	return tp_has_word("igb_uio uio_pci_generic", card->driver);
}

bool tp_card_bypasses_iommu(struct tp_machine *machine, const struct tp_card *card)
{
	const char *group = tp_machine_keep(
		machine, tp_format(TP_PCI_DEVICES "/%s/iommu_group", card->address));

	if (card->family == TP_CARD_MLX)
		return false;
	if (tp_card_is_on_uio(card))
		return true;
	if (tp_machine_has(machine, "%s", group))
		return strcmp(tp_machine_text(machine, "%s/name", group), "vfio-noiommu") == 0;
	return *tp_machine_text(machine,
				"/sys/module/vfio/parameters/enable_unsafe_noiommu_mode") == 'Y';
}
