#include "base/url.h"

#include <arpa/inet.h>
#include <string.h>

enum {
	ESCAPE_SIZE = sizeof("%20") - 1
};

static const char hex_digits[] = "0123456789abcdef";

static uint8_t lower(uint8_t byte)
{
	return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

static bool is_letter(uint8_t byte)
{
	return lower(byte) >= 'a' && lower(byte) <= 'z';
}

static bool is_digit(uint8_t byte)
{
	return byte >= '0' && byte <= '9';
}

static bool is_among(uint8_t byte, const char *marks)
{
	while (*marks != '\0' && (uint8_t)*marks != byte)
		marks++;
	return *marks != '\0';
}

/* Takes from `rest` all that comes before any of the marks. */
static struct tp_bytes take_until(struct tp_bytes *rest, const char *marks)
{
	struct tp_bytes taken = *rest;

	for (; *marks != '\0' && taken.size > 0; marks++) {
		const uint8_t *mark = memchr(taken.data, *marks, taken.size);

		if (mark)
			taken.size = (size_t)(mark - taken.data);
	}
	*rest = tp_bytes_after(*rest, taken.size);
	return taken;
}

static int hex_value(uint8_t byte)
{
	return is_among(lower(byte), hex_digits)
		       ? (int)(strchr(hex_digits, lower(byte)) - hex_digits)
		       : -1;
}

/* Takes one byte, or one escape, from what is not empty. */
static uint8_t take_decoded(struct tp_bytes *rest)
{
	const uint8_t *at = rest->data;
	bool is_escape = at[0] == '%' && rest->size >= ESCAPE_SIZE && hex_value(at[1]) >= 0 &&
			 hex_value(at[2]) >= 0;

	*rest = tp_bytes_after(*rest, is_escape ? ESCAPE_SIZE : 1);
	return is_escape ? (uint8_t)(hex_value(at[1]) * 16 + hex_value(at[2])) : at[0];
}

/* 0 unless a colon and a slash follow one. */
static size_t scheme_size(struct tp_bytes text)
{
	size_t size = 0;

	while (size < text.size && (is_letter(text.data[size]) ||
				    (size > 0 && is_among(text.data[size], "0123456789+-."))))
		size++;
	return text.size - size >= 2 && memcmp(text.data + size, ":/", 2) == 0 ? size : 0;
}

struct tp_url_parts tp_url_split(struct tp_bytes text)
{
	struct tp_url_parts parts = {.scheme = tp_bytes_first(text, scheme_size(text))};

	if (parts.scheme.size > 0) {
		text = tp_bytes_after(text, parts.scheme.size + 1);
		if (text.size >= 2 && text.data[1] == '/')
			text = tp_bytes_after(text, 2);
	}
	parts.authority = take_until(&text, "/\\?#");
	parts.path = text;

	const uint8_t *sign = parts.authority.size > 0
				      ? memrchr(parts.authority.data, '@', parts.authority.size)
				      : NULL;

	if (sign)
		parts.authority =
			tp_bytes_after(parts.authority, (size_t)(sign + 1 - parts.authority.data));
	return parts;
}

/* Hosts */

static void end_host(struct tp_url *url, size_t size)
{
	url->host_size = url->size = size;
	url->is_cut = url->is_ambiguous = false;
	url->text[size] = '\0';
}

/* Its start gives way, so that the host stays inside its domains. */
static size_t keep_end_of_host(char *host, size_t size)
{
	if (size <= TP_MAX_HOST)
		return size;
	memmove(host, host + size - TP_MAX_HOST, TP_MAX_HOST);
	host[0] = TP_ODD_HOST_BYTE;
	return TP_MAX_HOST;
}

static void set_host(struct tp_url *url, struct tp_bytes rest, bool has_escapes)
{
	size_t size = 0;

	while (rest.size > 0) {
		uint8_t byte = lower(has_escapes ? take_decoded(&rest) : rest.data[0]);

		if (!has_escapes)
			rest = tp_bytes_after(rest, 1);
		if (byte == '.' && (size == 0 || url->text[size - 1] == '.'))
			continue;
		if (size == TP_MAX_URL)
			size = keep_end_of_host(url->text, size);
		url->text[size++] =
			(char)(is_letter(byte) || is_digit(byte) || is_among(byte, ".-_")
				       ? byte
				       : TP_ODD_HOST_BYTE);
	}
	size -= size > 0 && url->text[size - 1] == '.';
	end_host(url, keep_end_of_host(url->text, size));
}

void tp_url_set_name(struct tp_url *url, struct tp_bytes name)
{
	set_host(url, name, false);
}

void tp_url_set_address(struct tp_url *url, struct tp_address address)
{
	if (address.family == TP_IPV6 && address.value >> 32 == UINT16_MAX)
		address = (struct tp_address){(uint32_t)address.value, TP_IPV4};

	bool has_brackets = address.family == TP_IPV6;
	char *end = stpcpy(url->text, has_brackets ? "[" : "");

	end = stpcpy(stpcpy(end, tp_address_text(address).text), has_brackets ? "]" : "");
	end_host(url, (size_t)(end - url->text));
}

static bool read_ipv6(struct tp_bytes authority, struct tp_address *address)
{
	if (authority.size == 0)
		return false;

	struct tp_bytes rest = tp_bytes_after(authority, authority.data[0] == '[');
	struct tp_bytes inside = take_until(&rest, "]%");

	return memchr(inside.data, ':', inside.size) &&
	       tp_address_parse_part((const char *)inside.data, inside.size, address);
}

void tp_url_set_authority(struct tp_url *url, struct tp_bytes authority)
{
	struct tp_address address;
	struct in_addr ipv4;

	if (read_ipv6(authority, &address)) {
		tp_url_set_address(url, address);
		return;
	}
	set_host(url, take_until(&authority, ":"), true);
	if (is_digit((uint8_t)url->text[0]) && inet_aton(url->text, &ipv4))
		tp_url_set_address(url, (struct tp_address){ntohl(ipv4.s_addr), TP_IPV4});
}

/* Paths */

/* A path is written piece by piece: a segment, or a parameter of the query. */
struct writer {
	struct tp_url *url;
	size_t start; /* Of the piece. */
	bool has_overrun; /* The piece. */
	size_t hidden; /* Pieces that had no room. A later `..` may yet take them away. */
	size_t length, dots; /* Of the piece, in bytes of its own. */
};

static void put_raw(struct writer *writer, char byte)
{
	if (writer->url->size < TP_MAX_URL)
		writer->url->text[writer->url->size++] = byte;
	else
		writer->has_overrun = true;
}

static void put(struct writer *writer, uint8_t byte)
{
	writer->length++;
	writer->dots += byte == '.';
	if (byte > ' ' && byte <= '~' && !is_among(byte, "%#?;")) {
		put_raw(writer, (char)lower(byte));
		return;
	}
	put_raw(writer, '%');
	put_raw(writer, hex_digits[byte / 16]);
	put_raw(writer, hex_digits[byte % 16]);
}

static void begin_piece(struct writer *writer, char separator)
{
	*writer = (struct writer){
		.url = writer->url, .start = writer->url->size, .hidden = writer->hidden};
	put_raw(writer, separator);
}

static void keep_piece(struct writer *writer)
{
	if (!writer->has_overrun && writer->hidden == 0)
		return;
	writer->url->size = writer->start;
	writer->hidden++;
}

static void go_up(struct writer *writer)
{
	struct tp_url *url = writer->url;

	if (writer->hidden > 0)
		writer->hidden--;
	else if (url->size > url->host_size)
		url->size = (size_t)((char *)memrchr(url->text, '/', url->size) - url->text);
}

/* Returns whether it was `..`. */
static bool end_segment(struct writer *writer)
{
	if (writer->dots < writer->length || writer->length > 2) {
		keep_piece(writer);
		return false;
	}
	writer->url->size = writer->start;
	if (writer->length == 2)
		go_up(writer);
	return writer->length == 2;
}

/* Some server takes each of these for a slash: a backslash, and either of them escaped. */
static void write_segments(struct writer *writer, struct tp_bytes rest)
{
	bool is_odd = rest.size > 0 && memmem(rest.data, rest.size, "//", 2);
	bool has_climbed = false, is_in_parameters = false;

	begin_piece(writer, '/');
	while (rest.size > 0) {
		uint8_t written = rest.data[0], byte = take_decoded(&rest);

		if (byte == '/' || byte == '\\') {
			is_odd |= written != '/';
			has_climbed |= end_segment(writer);
			begin_piece(writer, '/');
			is_in_parameters = false;
		} else if (written == ';') {
			is_odd = is_in_parameters = true;
		} else if (!is_in_parameters) {
			put(writer, byte);
		}
	}
	has_climbed |= end_segment(writer);
	writer->url->is_ambiguous = is_odd && has_climbed;
}

static void write_query(struct writer *writer, struct tp_bytes rest)
{
	begin_piece(writer, '?');
	while (rest.size > 0) {
		uint8_t byte = take_decoded(&rest);

		if (byte == '&') {
			keep_piece(writer);
			begin_piece(writer, '&');
		} else {
			put(writer, byte);
		}
	}
	keep_piece(writer);
}

void tp_url_add_path(struct tp_url *url, struct tp_bytes path)
{
	struct writer writer = {.url = url};
	struct tp_bytes query = take_until(&path, "#");

	write_segments(&writer, take_until(&query, "?"));
	if (url->size == url->host_size)
		url->text[url->size++] = '/';
	if (query.size > 1)
		write_query(&writer, tp_bytes_after(query, 1));
	url->is_cut = writer.hidden > 0;
	url->text[url->size] = '\0';
}
