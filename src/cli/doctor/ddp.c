/* The E810's DDP package, which DPDK's ice driver reads for itself and not through the kernel. */
#include "cli/doctor/exam.h"

#include "base/heap.h"

#include <string.h>

/* In the order in which the driver looks. */
static const char *const folders[] = {
	"/lib/firmware/updates/intel/ice/ddp",
	"/lib/firmware/intel/ice/ddp",
};

/* What may be there in place of ice.pkg. Debian 12 builds DPDK without libarchive, so it reads
 * nothing that is compressed. */
static const struct substitute {
	const char *pattern, *fault, *reader;
} substitutes[] = {
	{"ice.pkg.xz", "DPDK cannot read a compressed one", "xz -dc"},
	{"ice.pkg.zst", "DPDK cannot read a compressed one", "zstd -dc"},
	{"ice-*.*.pkg", "DPDK looks only for the name ice.pkg", "cat"},
};

/* The path of a file that fits, or NULL. A link that leads nowhere is no file. */
static const char *search(struct tp_exam *exam, const char *pattern)
{
	for (size_t i = 0; i < TP_COUNT(folders); i++)
		for (const char *const *name =
			     tp_machine_list(exam->machine, pattern, "%s", folders[i]);
		     *name; name++)
			if (tp_machine_has(exam->machine, "%s/%s", folders[i], *name))
				return tp_phrase(exam, "%s/%s", folders[i], *name);
	return NULL;
}

static void report_missing(struct tp_exam *exam, enum tp_severity severity)
{
	const char *effect = severity == TP_ERROR ? "An E810 does not start without its DDP package"
						  : "An E810 has no RSS without its DDP package";

	for (size_t i = 0; i < TP_COUNT(substitutes); i++) {
		const char *path = search(exam, substitutes[i].pattern);

		if (!path)
			continue;
		tp_find(exam, severity, "%s. There is %s, but %s.", effect, path,
			substitutes[i].fault);
		tp_prescribe(exam, "%s < %s | sudo install -D -m 644 /dev/stdin %s/ice.pkg",
			     substitutes[i].reader, tp_quoted(exam, path), folders[0]);
		return;
	}
	tp_find(exam, severity, "%s, %s/ice.pkg.", effect, folders[1]);
	tp_advise(exam, "It is in Debian 12's non-free-firmware, which apt's sources must list.");
	tp_prescribe(exam, "sudo apt install --reinstall firmware-misc-nonfree");
}

void tp_check_ddp(struct tp_exam *exam)
{
	unsigned cards = 0, in_safe_mode = 0;

	for (size_t i = 0; i < exam->card_count; i++) {
		if (exam->cards[i].family != TP_CARD_ICE)
			continue;
		cards++;
		in_safe_mode += strstr(exam->cards[i].arguments, "safe-mode-support=1") != NULL;
	}
	if (cards == 0)
		return;

	const char *common = search(exam, "ice.pkg");
	const char *by_serial = search(exam, "ice-????????????????.pkg");
	enum tp_severity severity = in_safe_mode == cards ? TP_WARNING : TP_ERROR;

	if (common && tp_machine_size(exam->machine, "%s", common) == 0) {
		tp_find(exam, severity, "The E810's DDP package %s is empty, and hides any other.",
			common);
		tp_prescribe(exam, "sudo rm %s", tp_quoted(exam, common));
	} else if (common) {
		tp_find(exam, TP_FINE, "The E810's DDP package is %s.", common);
	} else if (by_serial) {
		tp_find(exam, TP_NOTE,
			"The DDP package %s serves only the card with that serial number, which "
			"root alone can read.",
			by_serial);
	} else {
		report_missing(exam, severity);
	}
}
