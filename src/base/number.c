#include "base/number.h"

#include <string.h>

bool tp_number_parse(const char *text, size_t length, uint32_t max, uint32_t *out)
{
	uint64_t value = 0;

	if (length == 0 || (length > 1 && text[0] == '0'))
		return false;
	for (size_t i = 0; i < length; i++) {
		if (text[i] < '0' || text[i] > '9')
			return false;
		value = value * 10 + (uint64_t)(text[i] - '0');
		if (value > max)
			return false;
	}
	*out = (uint32_t)value;
	return true;
}

uint32_t tp_duration_parse(const char *text, uint32_t max)
{
	static const struct {
		const char *name;
		uint32_t seconds;
	} units[] = {{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 24 * 3600}, {0}};
	size_t digits = strspn(text, "0123456789");
	uint32_t count;

	for (size_t i = 0; units[i].name != NULL; i++) {
		if (strcmp(text + digits, units[i].name) == 0 &&
		    tp_number_parse(text, digits, max / units[i].seconds, &count))
			return count * units[i].seconds;
	}
	return 0;
}
