/* Whether the kernel will hand the cards to DPDK: the IOMMU, its groups, and vfio-pci. */
#include "cli/doctor/exam.h"

#include <string.h>

static void prescribe_binding(struct tp_exam *exam, const struct tp_card *card)
{
	const char *line = tp_phrase(exam, "pci %s vfio-pci", card->address);

	if (card->host_interface)
		tp_caution(exam,
			   "The host's own addresses are on this card, as %s. Binding it cuts off "
			   "whoever is connected through it.",
			   card->host_interface);
	tp_prescribe(exam, "sudo dpdk-devbind.py %s--bind=vfio-pci %s",
		     card->host_interface ? "--force " : "", tp_quoted(exam, card->address));
	tp_prescribe(exam, "echo %s | sudo tee -a /etc/dpdk/interfaces", tp_quoted(exam, line));
}

static void prescribe_for_guest(struct tp_exam *exam, bool is_bypassed)
{
	tp_advise(exam, "Give this virtual machine an IOMMU, if its hypervisor can.");
	if (is_bypassed)
		return;
	tp_caution(exam, "These commands do without one, so a card can write to any memory.");
	tp_prescribe_boot(exam, "iommu", "vfio.enable_unsafe_noiommu_mode=1");
}

/* The kernel starts AMD's IOMMU unasked, but may not start Intel's. */
static void prescribe_iommu(struct tp_exam *exam, bool is_bypassed)
{
	struct tp_machine *machine = exam->machine;
	const char *booted = tp_machine_text(machine, "/proc/cmdline");
	const char *processor = tp_machine_text(machine, "/proc/cpuinfo");
	bool is_amd = tp_has_word(processor, "AuthenticAMD");

	if (tp_has_word(booted, "iommu=off") || tp_has_word(booted, "amd_iommu=off") ||
	    tp_has_word(booted, "intel_iommu=off")) {
		tp_advise(exam, "The kernel's command line turns it off.");
		tp_prescribe(exam,
			     "sudo sed -Ei 's/\\b(amd_|intel_)?iommu=off//g' /etc/default/grub");
	} else if (!tp_machine_has(machine, "/sys/firmware/acpi/tables/DMAR") &&
		   !tp_machine_has(machine, "/sys/firmware/acpi/tables/IVRS")) {
		if (tp_has_word(processor, "hypervisor")) {
			prescribe_for_guest(exam, is_bypassed);
			return;
		}
		tp_advise(exam, "The firmware offers none: turn on %s in the BIOS as well.",
			  is_amd ? "AMD-Vi (IOMMU)" : "VT-d");
	}
	tp_prescribe_boot(exam, "iommu", is_amd ? "iommu=pt" : "intel_iommu=on iommu=pt");
}

static bool is_examined(const struct tp_exam *exam, const char *address)
{
	for (size_t i = 0; i < exam->card_count; i++)
		if (strcmp(exam->cards[i].address, address) == 0)
			return true;
	return false;
}

/* VFIO opens a group only if no driver of the kernel's does DMA with any device in it. */
static void check_group(struct tp_exam *exam, const struct tp_card *card, const char *group)
{
	const char *const *members = tp_machine_list(
		exam->machine, "*", TP_PCI_DEVICES "/%s/iommu_group/devices", card->address);
	bool is_free = true;

	for (; *members; members++) {
		struct tp_card other = tp_card_read(exam->machine, *members);

		if (!*other.driver || tp_has_word("vfio-pci pci-stub pcieport", other.driver) ||
		    is_examined(exam, other.address))
			continue;
		is_free = false;
		tp_find(exam, TP_ERROR, "%s shares IOMMU group %s with %s, which %s drives.",
			card->name, group, other.name, other.driver);
		tp_advise(exam, "Move the card to a slot that has a group of its own%s.",
			  other.is_network ? ", or take the other from the kernel too" : "");
		if (other.is_network)
			prescribe_binding(exam, &other);
	}
	if (is_free)
		tp_find(exam, TP_FINE, "%s is in IOMMU group %s, with nothing in its way.",
			card->name, group);
}

void tp_check_iommu(struct tp_exam *exam)
{
	unsigned bypassing = 0, stranded = 0;

	for (const struct tp_card *card = exam->cards; card < exam->cards + exam->card_count;
	     card++) {
		const char *group = tp_machine_link(exam->machine, TP_PCI_DEVICES "/%s/iommu_group",
						    card->address);

		if (card->family == TP_CARD_MLX || tp_card_is_on_uio(card))
			continue;
		if (tp_card_bypasses_iommu(exam->machine, card))
			bypassing++;
		else if (*group)
			check_group(exam, card, group);
		else
			stranded++;
	}
	if (stranded > 0) {
		tp_find(exam, TP_ERROR, "The IOMMU is off, so vfio-pci cannot take a card.");
		prescribe_iommu(exam, false);
	} else if (bypassing > 0) {
		tp_find(exam, TP_WARNING,
			"VFIO is in no-IOMMU mode: a card can write to any memory.");
		prescribe_iommu(exam, true);
	}
}

static bool is_bound_for_dpdk(const struct tp_card *card)
{
	return tp_has_word(card->family == TP_CARD_MLX ? "mlx4_core mlx5_core" : "vfio-pci",
			   card->driver);
}

static void check_binding(struct tp_exam *exam, const struct tp_card *card)
{
	const char *driver = *card->driver ? card->driver : "no driver";

	if (is_bound_for_dpdk(card)) {
		tp_find(exam, TP_FINE, "%s is bound to %s.", card->name, driver);
	} else if (card->family == TP_CARD_MLX) {
		tp_find(exam, TP_ERROR,
			"%s is bound to %s, but DPDK needs the kernel's own driver.", card->name,
			driver);
		tp_prescribe(exam, "sudo dpdk-devbind.py --bind=mlx5_core %s",
			     tp_quoted(exam, card->address));
	} else if (tp_card_is_on_uio(card)) {
		tp_find(exam, TP_WARNING,
			"%s is bound to %s, which `turnpike run` can use but the service cannot.",
			card->name, driver);
		prescribe_binding(exam, card);
	} else {
		tp_find(exam, TP_ERROR, "%s is bound to %s, not to vfio-pci.", card->name, driver);
		prescribe_binding(exam, card);
	}
}

/* What the commands that bind a card depend on. */
static void check_means_of_binding(struct tp_exam *exam, const struct tp_card *card)
{
	if (!tp_machine_has(exam->machine, "/usr/bin/dpdk-devbind.py") &&
	    !tp_machine_has(exam->machine, "/usr/local/bin/dpdk-devbind.py")) {
		tp_find(exam, TP_NOTE, "DPDK's tools, which bind cards, are not installed.");
		tp_prescribe(exam, "sudo apt install dpdk");
	}
	if (!tp_machine_has(exam->machine, "/sys/bus/pci/drivers/vfio-pci")) {
		tp_find(exam, tp_card_is_on_uio(card) ? TP_NOTE : TP_ERROR,
			"The vfio-pci driver is not loaded.");
		tp_prescribe(exam, "sudo modprobe vfio-pci");
	}
}

void tp_check_driver(struct tp_exam *exam)
{
	const struct tp_card *end = exam->cards + exam->card_count, *unbound = exam->cards;

	while (unbound < end && (is_bound_for_dpdk(unbound) || unbound->family == TP_CARD_MLX))
		unbound++;
	if (unbound < end)
		check_means_of_binding(exam, unbound);
	for (const struct tp_card *card = exam->cards; card < end; card++)
		check_binding(exam, card);
}
