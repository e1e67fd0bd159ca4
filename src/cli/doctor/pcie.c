/* Whether each card's PCIe link is as wide and as fast as the card can make it. */
#include "cli/doctor/exam.h"

#include <stdlib.h>

struct link {
	long long lanes;
	double gigatransfers;
};

/* `which` is "current" or "max". */
static struct link read_link(struct tp_machine *machine, const char *address, const char *which)
{
	return (struct link){
		tp_machine_number(machine, TP_PCI_DEVICES "/%s/%s_link_width", address, which),
		strtod(tp_machine_text(machine, TP_PCI_DEVICES "/%s/%s_link_speed", address, which),
		       NULL),
	};
}

static void check_link(struct tp_exam *exam, const struct tp_card *card)
{
	struct link now = read_link(exam->machine, card->address, "current");
	struct link best = read_link(exam->machine, card->address, "max");

	/* A virtual function has no link of its own. */
	if (now.lanes <= 0 || now.gigatransfers <= 0)
		return;
	if (now.lanes >= best.lanes && now.gigatransfers >= best.gigatransfers) {
		tp_find(exam, TP_FINE, "%s has its full link, x%lld at %g GT/s.", card->name,
			now.lanes, now.gigatransfers);
		return;
	}
	tp_find(exam, TP_WARNING, "%s has a link of x%lld at %g GT/s, but can do x%lld at %g GT/s.",
		card->name, now.lanes, now.gigatransfers, best.lanes, best.gigatransfers);
	tp_advise(exam, "Check the slot's settings in the BIOS, or move the card. This lists the "
			"slots.");
	tp_prescribe(exam, "sudo dmidecode --type slot");
}

void tp_check_pcie(struct tp_exam *exam)
{
	for (size_t i = 0; i < exam->card_count; i++)
		check_link(exam, &exam->cards[i]);
}
