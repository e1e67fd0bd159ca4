#include "inspect/protocol/tls/certificate.h"

#include "inspect/protocol/text.h"

#include <time.h>

enum {
	FIRST_YEAR_OF_UTC_TIME = 50,
};

struct tp_certificate tp_certificate_parse(struct tp_bytes bytes)
{
	struct tp_cursor whole = tp_der_enter(&(struct tp_cursor){.rest = bytes});
	struct tp_cursor fields = tp_der_enter(&whole);
	struct tp_der serial = tp_der_take(&fields);
	struct tp_certificate certificate;

	if (serial.tag == TP_DER_FIRST_OPTION) /* That was the version. */
		serial = tp_der_take(&fields);
	certificate.serial = serial.contents;
	tp_der_take(&fields); /* The algorithm of the signature. */
	certificate.issuer = tp_der_take(&fields).contents;

	struct tp_cursor validity = tp_der_enter(&fields);

	certificate.not_before = tp_der_take(&validity);
	certificate.not_after = tp_der_take(&validity);
	certificate.subject = tp_der_take(&fields).contents;
	if (fields.has_failed || serial.tag != TP_DER_INTEGER)
		return (struct tp_certificate){0};
	return certificate;
}

/* After the last pair, 0. */
static int take_two_digits(struct tp_bytes *digits)
{
	int number = digits->size < 2 ? 0 : (digits->data[0] - '0') * 10 + digits->data[1] - '0';

	*digits = tp_bytes_after(*digits, 2);
	return number;
}

bool tp_certificate_time(struct tp_der time, int64_t *seconds)
{
	struct tp_bytes digits =
		tp_bytes_first(time.contents, tp_text_span(time.contents, tp_text_is_digit));
	struct tm date = {0};

	if (digits.size < sizeof("YYMMDDhhmm") - 1)
		return false;
	date.tm_year = take_two_digits(&digits);
	if (time.tag != TP_DER_UTC_TIME)
		date.tm_year = date.tm_year * 100 + take_two_digits(&digits) - 1900;
	else if (date.tm_year < FIRST_YEAR_OF_UTC_TIME)
		date.tm_year += 100;
	date.tm_mon = take_two_digits(&digits) - 1;
	date.tm_mday = take_two_digits(&digits);
	date.tm_hour = take_two_digits(&digits);
	date.tm_min = take_two_digits(&digits);
	date.tm_sec = take_two_digits(&digits);
	*seconds = timegm(&date);
	return true;
}
