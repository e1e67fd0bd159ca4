#include "inspect/gateway/ftp.h"

#include <stdio.h>

enum {
	CODE_SIZE = 3,
	COMMA_NUMBERS = 6,
	PASSIVE_MODE = 227,
	EXTENDED_PASSIVE_MODE = 229,
	SECURITY_ACCEPTED = 234,
};

/* h1,h2,h3,h4,p1,p2, and whatever follows. */
static bool read_commas(struct tp_bytes text, struct tp_ftp_announcement *out)
{
	struct tp_bytes rest = text;
	uint64_t all = 0;

	for (unsigned i = 0; i < COMMA_NUMBERS; i++) {
		if (i > 0 && !tp_text_starts_with(rest, TP_BYTES(",")))
			return false;
		rest = tp_bytes_after(rest, i > 0);

		struct tp_bytes digits = tp_leading_digits(rest);
		uint32_t number;

		if (!tp_read_decimal(digits, UINT8_MAX, &number))
			return false;
		all = all << 8 | number;
		rest = tp_bytes_after(rest, digits.size);
	}
	*out = (struct tp_ftp_announcement){TP_FTP_COMMAS,
					    {all >> 16, TP_IPV4},
					    (uint16_t)all,
					    .text = tp_bytes_first(text, text.size - rest.size)};
	return true;
}

/* |family|address|port| with any delimiter, and whatever follows. A reply has only the port. */
static bool read_extended(struct tp_bytes text, enum tp_ftp_form form,
			  struct tp_ftp_announcement *out)
{
	if (text.size == 0 || text.data[0] <= ' ' || text.data[0] > '~')
		return false;

	uint8_t delimiter = text.data[0];
	struct tp_bytes rest = tp_bytes_after(text, 1);
	struct tp_bytes family = tp_text_take_until(&rest, delimiter);
	struct tp_bytes host = tp_text_take_until(&rest, delimiter);
	struct tp_bytes digits = tp_bytes_first(rest, tp_text_find(rest, delimiter));
	uint32_t port;

	if (digits.size == rest.size || !tp_read_decimal(digits, UINT16_MAX, &port))
		return false;
	*out = (struct tp_ftp_announcement){form, .port = (uint16_t)port, .text = digits};
	if (form == TP_FTP_PORT_ALONE)
		return family.size == 0 && host.size == 0;
	out->text = (struct tp_bytes){host.data, host.size + 1 + digits.size};
	return tp_read_host(host, &out->address) &&
	       tp_text_is(family, out->address.family == TP_IPV4 ? TP_BYTES("1") : TP_BYTES("2"));
}

static bool ends_line(struct tp_bytes line, struct tp_bytes text, size_t closing)
{
	return text.data + text.size + closing == line.data + line.size;
}

/* A web page can make a browser post any lines to this port. */
static bool is_web_request(struct tp_bytes line, bool is_cut)
{
	return is_cut || tp_text_contains(line, TP_BYTES(" HTTP/"));
}

static bool read_command(struct tp_ftp *ftp, struct tp_bytes line, bool is_cut,
			 struct tp_ftp_announcement *out)
{
	struct tp_bytes argument = line, verb = tp_text_take_until(&argument, ' ');

	ftp->is_over = !ftp->has_command && is_web_request(line, is_cut);
	ftp->has_command = true;
	if (is_cut || ftp->is_over)
		return false;
	ftp->awaits_port |=
		tp_text_is(verb, TP_BYTES("PASV")) || tp_text_is(verb, TP_BYTES("EPSV"));
	ftp->awaits_security |= tp_text_is(verb, TP_BYTES("AUTH"));
	argument = tp_text_trim_start(argument, tp_text_is_blank);
	if (tp_text_is(verb, TP_BYTES("PORT")))
		return read_commas(argument, out) && ends_line(line, out->text, 0);
	return tp_text_is(verb, TP_BYTES("EPRT")) &&
	       read_extended(argument, TP_FTP_ADDRESS_AND_PORT, out) &&
	       ends_line(line, out->text, 1);
}

static bool is_no_digit(uint8_t byte)
{
	return !tp_text_is_digit(byte);
}

/* The code of a line that ends a reply, or else 0. */
static uint32_t follow_reply(struct tp_ftp *ftp, struct tp_bytes line)
{
	struct tp_bytes digits = tp_leading_digits(line), rest = tp_bytes_after(line, CODE_SIZE);
	uint32_t code;

	if (digits.size != CODE_SIZE || !tp_read_decimal(digits, UINT16_MAX, &code))
		return 0;
	if (ftp->open_reply == 0 && tp_text_starts_with(rest, TP_BYTES("-")))
		ftp->open_reply = (uint16_t)code;
	if ((rest.size > 0 && rest.data[0] != ' ') ||
	    (ftp->open_reply != 0 && code != ftp->open_reply))
		return 0;
	ftp->open_reply = 0;
	return code;
}

static bool read_reply(struct tp_ftp *ftp, struct tp_bytes line, bool is_cut,
		       struct tp_ftp_announcement *out)
{
	uint32_t code = follow_reply(ftp, line);
	struct tp_bytes text = tp_bytes_after(line, CODE_SIZE);

	ftp->is_over = code == SECURITY_ACCEPTED && ftp->awaits_security;
	if ((code != PASSIVE_MODE && code != EXTENDED_PASSIVE_MODE) || !ftp->awaits_port || is_cut)
		return false;
	ftp->awaits_port = false;
	/* The words around the numbers are the server's choice (RFC 1123, section 4.1.2.6). */
	if (code == PASSIVE_MODE)
		return read_commas(tp_text_trim_start(text, is_no_digit), out);
	tp_text_take_until(&text, '(');
	return read_extended(text, TP_FTP_PORT_ALONE, out);
}

/* Adds bytes up to the line's end, and returns whether that has come. */
static bool gather(struct tp_ftp_line *line, struct tp_bytes *bytes)
{
	size_t end = tp_text_find(*bytes, '\n');
	struct tp_bytes piece = tp_bytes_first(*bytes, end + 1);
	struct tp_bytes kept = tp_bytes_first(piece, line->is_cut ? 0 : TP_FTP_LINE - line->size);

	memcpy(line->text + line->size, kept.data, kept.size);
	line->size += (uint16_t)kept.size;
	line->is_cut |= kept.size < piece.size;
	*bytes = tp_bytes_after(*bytes, piece.size);
	return end < piece.size;
}

bool tp_ftp_read(struct tp_ftp *ftp, enum tp_direction direction, struct tp_bytes *bytes,
		 struct tp_ftp_announcement *out)
{
	struct tp_ftp_line *line = &ftp->lines[direction];

	while (!ftp->is_over && bytes->size > 0 && gather(line, bytes)) {
		struct tp_bytes whole = {line->text, line->size};
		struct tp_bytes text = tp_text_trim_end(whole, tp_text_is_space);
		bool is_found = (direction == TP_TO_SERVER ? read_command : read_reply)(
			ftp, text, line->is_cut, out);

		line->size = 0;
		line->is_cut = false;
		if (is_found) {
			out->following =
				whole.size - (size_t)(out->text.data - whole.data) - out->text.size;
			return true;
		}
	}
	return false;
}

void tp_ftp_skip(struct tp_ftp *ftp, enum tp_direction direction)
{
	ftp->lines[direction].is_cut = true;
	ftp->has_command |= direction == TP_TO_SERVER;
}

size_t tp_ftp_undecided(const struct tp_ftp *ftp, enum tp_direction direction)
{
	static const struct tp_bytes openings[TP_DIRECTIONS][2] = {
		[TP_TO_SERVER] = {TP_WORD("PORT "), TP_WORD("EPRT ")},
		[TP_TO_CLIENT] = {TP_WORD("227 "), TP_WORD("229 ")},
	};
	const struct tp_ftp_line *line = &ftp->lines[direction];

	for (unsigned i = 0; i < 2 && !line->is_cut && !ftp->is_over; i++)
		if (tp_text_starts_with((struct tp_bytes){line->text, line->size},
					openings[direction][i]))
			return line->size - openings[direction][i].size;
	return 0;
}

struct tp_bytes tp_ftp_write(const struct tp_ftp_announcement *announcement,
			     struct tp_address address, uint16_t port, uint8_t out[TP_FTP_TEXT])
{
	struct tp_bytes old = announcement->text;
	struct tp_address_text host = tp_address_text(address);
	int size;

	if (announcement->form == TP_FTP_COMMAS) {
		for (char *dot = host.text; (dot = strchr(dot, '.'));)
			*dot = ',';
		size = snprintf((char *)out, TP_FTP_TEXT, "%s,%u,%u", host.text, port >> 8,
				port & UINT8_MAX);
	} else if (announcement->form == TP_FTP_ADDRESS_AND_PORT) {
		/* The delimiter follows the text. */
		size = snprintf((char *)out, TP_FTP_TEXT, "%s%c%u", host.text, old.data[old.size],
				port);
	} else {
		size = snprintf((char *)out, TP_FTP_TEXT, "%u", port);
	}
	return (struct tp_bytes){out, (size_t)size};
}
