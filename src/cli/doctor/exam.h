/* One examination of a host: what the checks are given, and how they say what they find.
 *
 * Ownership: findings belong to the exam, and text to its machine. The rest is borrowed.
 * Invariant: text from the host or the configuration enters a command only through tp_quoted. */
#pragma once

#include "cli/doctor/card.h"
#include "config/model.h"

#include <jansson.h>

enum tp_severity {
	TP_FINE,
	TP_NOTE,
	TP_WARNING, /* The firewall runs, but more slowly or less safely than it could. */
	TP_ERROR, /* It does not run as configured. */
};

struct tp_exam {
	struct tp_machine *machine;
	const struct tp_config *config; /* All defaults, if there is none. */
	bool is_configured;
	const char *config_file; /* NULL for a stored revision. */
	const char *state_dir; /* As the host knows it. */
	cpu_set_t online, pollers; /* The pollers are the configured CPUs that are online. */
	struct tp_card cards[TP_MAX_PORTS]; /* Those that exist, and that the firewall would use. */
	size_t card_count;
	const char *check; /* The name of the one that is running. */
	json_t *findings;
	unsigned counts[TP_ERROR + 1];
};

typedef void tp_check(struct tp_exam *exam);

/* This one fills in the exam's cards, so it runs first. */
tp_check tp_check_cards;
tp_check tp_check_iommu, tp_check_driver, tp_check_ddp, tp_check_pcie, tp_check_hugepages;
tp_check tp_check_numa, tp_check_isolation, tp_check_governor;

/* Starts a finding. Without a configuration nothing is stopped, so an error becomes a warning. */
void tp_find(struct tp_exam *exam, enum tp_severity severity, const char *format, ...) TP_PRINTF(3);

/* The rest add to the latest finding: what its commands put at risk, what no command can do, and
 * one more command. */
void tp_caution(struct tp_exam *exam, const char *format, ...) TP_PRINTF(2);
void tp_advise(struct tp_exam *exam, const char *format, ...) TP_PRINTF(2);
void tp_prescribe(struct tp_exam *exam, const char *format, ...) TP_PRINTF(2);
/* Commands that boot the kernel with more `parameters`, replacing earlier ones on the `topic`. */
void tp_prescribe_boot(struct tp_exam *exam, const char *topic, const char *parameters);
/* Commands that give the key at `path` a `value`, which is JSON, or delete it for NULL. */
void tp_prescribe_setting(struct tp_exam *exam, const char *path, const char *value);

const char *tp_phrase(struct tp_exam *exam, const char *format, ...) TP_PRINTF(2);
/* As one word for a POSIX shell. */
const char *tp_quoted(struct tp_exam *exam, const char *text);
/* As the kernel writes it: 0-3,8. */
const char *tp_cpu_ranges(struct tp_exam *exam, const cpu_set_t *cpus);
