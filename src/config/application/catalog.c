/* An identifier has one more than the number in its low bits, and above those a place in
 * tp_carriers. */
#include "config/application/catalog.h"

#include <stdio.h>
#include <string.h>

static unsigned number_of(tp_application_id id)
{
	return (id & ((1U << TP_APPLICATION_NUMBER_BITS) - 1)) - 1;
}

static unsigned carrier_place_of(tp_application_id id)
{
	return id >> TP_APPLICATION_NUMBER_BITS;
}

/* 0 if it is no carrier. */
static unsigned place_among_carriers(unsigned number)
{
	unsigned place = tp_carrier_count - 1;

	while (place > 0 && tp_carriers[place] != number)
		place--;
	return place;
}

bool tp_application_carries(unsigned number)
{
	return place_among_carriers(number) > 0;
}

tp_application_id tp_application_over(unsigned number, unsigned carrier)
{
	unsigned place = carrier != number ? place_among_carriers(carrier) : 0;

	if (number >= tp_application_count)
		return TP_APPLICATION_UNKNOWN;
	return (tp_application_id)(place << TP_APPLICATION_NUMBER_BITS | (number + 1));
}

/* tp_application_count if there is none. */
static unsigned find(const char *name, size_t length)
{
	unsigned number = 0;

	while (number < tp_application_count &&
	       !(strncmp(tp_applications[number].name, name, length) == 0 &&
		 tp_applications[number].name[length] == '\0'))
		number++;
	return number;
}

tp_application_id tp_application_parse(const char *text)
{
	if (*text == '\0')
		return TP_APPLICATION_PENDING;

	const char *slash = strchr(text, '/'), *name = slash ? slash + 1 : text;
	unsigned number = find(name, strlen(name));
	tp_application_id id =
		tp_application_over(number, slash ? find(text, (size_t)(slash - text)) : 0);

	if (number == tp_application_count || (slash && carrier_place_of(id) == 0))
		return TP_APPLICATION_PENDING;
	return id;
}

const char *tp_application_name(tp_application_id id)
{
	return id == TP_APPLICATION_PENDING ? NULL : tp_applications[number_of(id)].name;
}

void tp_application_write(tp_application_id id, char *text, size_t room)
{
	unsigned place = carrier_place_of(id);

	snprintf(text, room, "%s%s%s", place > 0 ? tp_applications[tp_carriers[place]].name : "",
		 place > 0 ? "/" : "", tp_application_name(id) ?: "");
}

bool tp_application_is_among(tp_application_id id, const struct tp_range_set *numbers)
{
	unsigned place = carrier_place_of(id);

	return tp_range_set_contains(numbers, number_of(id)) ||
	       (place > 0 && tp_range_set_contains(numbers, tp_carriers[place]));
}
