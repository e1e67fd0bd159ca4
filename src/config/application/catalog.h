/* The applications that a policy can name.
 *
 * An application's number is nDPI's, and its place in tp_applications. A policy has a set of
 * numbers. A flow has an identifier, which joins an application to the protocol that carries it.
 * Both depend on the build, so only names may be stored or shown. */
#pragma once

#include "base/range_set.h"

typedef uint16_t tp_application_id;

enum {
	TP_APPLICATION_NUMBER_BITS = 10,
	TP_MAX_APPLICATIONS = 1 << TP_APPLICATION_NUMBER_BITS,
	TP_APPLICATION_PENDING = 0,
	TP_APPLICATION_UNKNOWN = 1, /* Identification has given up. */
};

/* The text is in place, so that a program's start has no pointers to relocate. */
struct tp_application_entry {
	char name[32];
	char category[32]; /* As a policy writes it: category/NAME. */
};

extern const struct tp_application_entry tp_applications[];
extern const uint16_t tp_carriers[]; /* Numbers of those that others can run on. */
extern const unsigned tp_application_count, tp_carrier_count;

bool tp_application_carries(unsigned number);
/* Of two numbers. A `carrier` that is none of tp_carriers is left out. */
tp_application_id tp_application_over(unsigned number, unsigned carrier);
/* Takes NAME or CARRIER/NAME, and gives TP_APPLICATION_PENDING for anything else. */
tp_application_id tp_application_parse(const char *text);
/* What that takes back: empty while it is pending. */
void tp_application_write(tp_application_id id, char *text, size_t room);
/* NULL while it is pending. */
const char *tp_application_name(tp_application_id id);
/* Whether a set of numbers has the application or its carrier. `id` is not pending. */
bool tp_application_is_among(tp_application_id id, const struct tp_range_set *numbers);
