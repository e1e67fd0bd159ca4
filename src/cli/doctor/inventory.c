/* Which cards to examine: those of the configuration, or else those that the package supports. */
#include "cli/doctor/exam.h"

#include <string.h>

static void admit(struct tp_exam *exam, const struct tp_card *card)
{
	const char *driver = tp_card_supported_by(card);

	if (exam->card_count == TP_MAX_PORTS) {
		tp_find(exam, TP_NOTE, "%s is left out: a firewall has at most %d ports.",
			card->name, TP_MAX_PORTS);
		return;
	}
	exam->cards[exam->card_count++] = *card;
	if (driver) {
		tp_find(exam, TP_FINE, "%s is a card for DPDK's %s driver.", card->name, driver);
		return;
	}
	tp_find(exam, TP_NOTE, "%s needs a DPDK driver that Turnpike's package does not bring.",
		card->name);
	tp_prescribe(exam, "sudo apt install librte-meta-net");
}

static void admit_link(struct tp_exam *exam, const struct tp_port_config *port, unsigned link)
{
	const char *device = tp_port_link_device(port, link);
	const char *address = tp_card_address(exam->machine, device);

	if (!address) {
		tp_find(exam, TP_FINE, "%s %s is virtual, and needs no card.",
			tp_port_is_bundle(port) ? tp_phrase(exam, "Link %u of port", link + 1)
						: "Port",
			port->name);
		return;
	}

	struct tp_card card = tp_card_read(exam->machine, address);
	bool exists = tp_machine_has(exam->machine, TP_PCI_DEVICES "/%s", address);

	card.name = tp_phrase(exam, "%s (port %s)", address, port->name);
	card.arguments = device + strcspn(device, ",");
	if (card.is_network) {
		admit(exam, &card);
		return;
	}
	tp_find(exam, TP_ERROR, "%s %s.", card.name,
		exists ? "is not a network card" : "does not exist");
	tp_advise(exam, "Set ports/%s/%s to one of the addresses that this lists.", port->name,
		  tp_port_is_bundle(port) ? "bundle/devices" : "device");
	tp_prescribe(exam, "lspci -D -d ::0200");
}

static void admit_supported_cards(struct tp_exam *exam)
{
	for (const char *const *address = tp_machine_list(exam->machine, "*", TP_PCI_DEVICES);
	     *address; address++) {
		struct tp_card card = tp_card_read(exam->machine, *address);

		if (!tp_card_supported_by(&card))
			continue;
		if (card.host_interface)
			tp_find(exam, TP_NOTE, "%s is left to the host, which uses it as %s.",
				card.name, card.host_interface);
		else
			admit(exam, &card);
	}
	if (exam->card_count == 0)
		tp_find(exam, TP_NOTE, "There is no free card of the XL710 or E810 families.");
}

void tp_check_cards(struct tp_exam *exam)
{
	if (!exam->is_configured)
		admit_supported_cards(exam);
	for (size_t i = 0; i < exam->config->port_count; i++)
		for (unsigned link = 0; link < tp_port_link_count(&exam->config->ports[i]); link++)
			admit_link(exam, &exam->config->ports[i], link);
}
