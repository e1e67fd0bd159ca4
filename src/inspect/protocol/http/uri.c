#include "inspect/protocol/http/uri.h"

#include "base/heap.h"

enum escapes {
	BYTE_ESCAPES, /* %41 */
	WIDE_ESCAPES, /* %u0041 as well, as IIS has them. */
};

struct tp_bytes tp_uri_host_of(struct tp_bytes authority)
{
	authority = tp_text_trim(authority, tp_text_is_space);
	if (authority.size == 0)
		return TP_ABSENT;
	if (authority.data[0] == '[')
		return tp_bytes_first(authority, tp_text_find(authority, ']') + 1);
	return tp_text_trim_end(tp_text_take_until(&authority, ':'), tp_text_is_space);
}

/* Cuts the text at `mark`, and returns what came after it. */
static struct tp_bytes cut_off(struct tp_bytes *text, uint8_t mark)
{
	struct tp_bytes whole = *text;

	text->size = tp_text_find(whole, mark);
	return text->size < whole.size ? tp_bytes_after(whole, text->size + 1) : TP_ABSENT;
}

struct tp_uri tp_uri_split(struct tp_bytes target)
{
	struct tp_uri uri = {.path = target};

	uri.fragment = cut_off(&uri.path, '#');
	uri.query = cut_off(&uri.path, '?');
	if (uri.path.size == 0 || uri.path.data[0] == '/')
		return uri;

	struct tp_bytes scheme = uri.path, rest = cut_off(&scheme, ':');

	if (!rest.data)
		return uri;
	uri.path = rest;
	if (rest.size < 3 || memcmp(rest.data, "//", 2) != 0 || rest.data[2] == '/')
		return uri;
	rest = tp_bytes_after(rest, 2);

	struct tp_bytes authority = tp_bytes_first(rest, tp_text_find(rest, '/'));
	const uint8_t *user_end = memrchr(authority.data, '@', authority.size);

	uri.path = tp_bytes_after(rest, authority.size);
	uri.host = tp_uri_host_of(
		tp_bytes_after(authority, user_end ? (size_t)(user_end + 1 - authority.data) : 0));
	return uri;
}

/* The byte that a Windows server takes a character for. */
static uint8_t best_fit(uint32_t character)
{
	static const char latin_extended[] =
		"AaAaAaCcCcCcCcDd?dEeEeEeEeEeGgGgGgGgHhHhIiIiIiIiIi??JjKk?"
		"LlLlLl??LlNnNnNn???OoOoOo??RrRrRrSsSsSs??TtTtTtUuUuUuUu"
		"UuUuWwYy?ZzZz";
	static const struct {
		uint16_t character;
		uint8_t byte;
	} marks[] = {
		{0x2010, '-'}, {0x2011, '-'},  {0x2032, '\''}, {0x2044, '/'},  {0x2212, '-'},
		{0x2215, '/'}, {0x2216, '\\'}, {0x2217, '*'},  {0x2223, '|'},  {0x2236, ':'},
		{0x223c, '~'}, {0x2329, '<'},  {0x232a, '>'},  {0x3000, ' '},  {0x3008, '<'},
		{0x3009, '>'}, {0x02b9, '\''}, {0x02ba, '"'},  {0x02bc, '\''}, {0x02c8, '\''},
	};

	if (character < 0x100)
		return (uint8_t)character;
	if (character - 0x100 < sizeof(latin_extended) - 1)
		return (uint8_t)latin_extended[character - 0x100];
	if (character >= 0xff01 && character <= 0xff5e) /* ASCII at full width. */
		return (uint8_t)(character - 0xff01 + '!');
	for (size_t i = 0; i < TP_COUNT(marks); i++)
		if (marks[i].character == character)
			return marks[i].byte;
	return '?';
}

/* -1 means that the text does not start with so many hexadecimal digits. */
static int hex_number(struct tp_bytes text, size_t digits)
{
	int number = 0;

	for (size_t i = 0; i < digits; i++) {
		int digit = i < text.size ? tp_text_hex_value(text.data[i]) : -1;

		if (digit < 0)
			return -1;
		number = number << 4 | digit;
	}
	return number;
}

/* A percent sign that starts no escape stands for itself. */
static void write_unescaped(struct tp_writer *writer, struct tp_bytes text, enum escapes escapes)
{
	for (;;) {
		size_t size = text.size;
		struct tp_bytes plain = tp_text_take_until(&text, '%');

		tp_write(writer, plain);
		if (plain.size == size)
			return;

		bool is_wide = escapes == WIDE_ESCAPES && tp_text_starts_with(text, TP_BYTES("u"));
		size_t digits = is_wide ? 4 : 2;
		int character = hex_number(tp_bytes_after(text, is_wide), digits);

		tp_write_byte(writer, character < 0 ? '%' : best_fit((uint32_t)character));
		if (character >= 0)
			text = tp_bytes_after(text, is_wide + digits);
	}
}

/* Takes a character of UTF-8, however overlong, whose first byte is not ASCII. */
static uint8_t take_utf8(struct tp_bytes *text)
{
	uint8_t first = text->data[0];
	size_t size = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2, taken = 1;
	uint32_t character = first & (0x7fU >> size);

	if (first >= 0xc0 && first < 0xf8)
		for (; taken < size && taken < text->size && text->data[taken] >> 6 == 2; taken++)
			character = character << 6 | (text->data[taken] & 0x3f);
	*text = tp_bytes_after(*text, taken);
	return taken == size ? best_fit(character) : '?';
}

/* These two rewrite in place what was written from `start` on. */
static void simplify_characters(struct tp_writer *writer, uint8_t *start)
{
	struct tp_bytes rest = {start, (size_t)(writer->next - start)};
	uint8_t *next = start, previous = 0;

	while (rest.size > 0) {
		uint8_t byte = rest.data[0] == '\\' ? '/' : rest.data[0];

		if (byte >= 0x80) {
			*next++ = take_utf8(&rest);
		} else {
			if (byte != '/' || previous != '/')
				*next++ = byte;
			rest = (struct tp_bytes){rest.data + 1, rest.size - 1};
		}
		previous = byte;
	}
	writer->next = next;
}

/* RFC 3986, 5.2.4, except that no slash is left where such a segment ends the path. Rules are
 * written for that. */
static void remove_dot_segments(struct tp_writer *writer, uint8_t *start)
{
	struct tp_bytes rest = {start, (size_t)(writer->next - start)};

	writer->next = start;
	while (rest.size > 0) {
		bool has_slash = rest.data[0] == '/';
		struct tp_bytes name = tp_bytes_after(rest, has_slash);

		name.size = tp_text_find(name, '/');

		struct tp_bytes segment = tp_bytes_first(rest, has_slash + name.size);
		bool is_parent = tp_text_is(name, TP_BYTES(".."));

		rest = tp_bytes_after(rest, segment.size);
		if (!is_parent && !tp_text_is(name, TP_BYTES("."))) {
			memmove(writer->next, segment.data, segment.size);
			writer->next += segment.size;
			continue;
		}
		if (!has_slash || rest.size == 1)
			rest = tp_bytes_after(rest, 1);
		if (is_parent) {
			uint8_t *slash = memrchr(start, '/', (size_t)(writer->next - start));

			writer->next = slash ? slash : start;
		}
	}
}

void tp_uri_write_path(struct tp_writer *writer, struct tp_bytes path)
{
	uint8_t *start = writer->next;

	write_unescaped(writer, path, WIDE_ESCAPES);
	simplify_characters(writer, start);
	remove_dot_segments(writer, start);
}

void tp_uri_write(struct tp_writer *writer, const struct tp_uri *uri)
{
	tp_uri_write_path(writer, uri->path);
	if (uri->query.data) {
		tp_write_byte(writer, '?');
		write_unescaped(writer, uri->query, BYTE_ESCAPES);
	}
	if (uri->fragment.data) {
		tp_write_byte(writer, '#');
		write_unescaped(writer, uri->fragment, WIDE_ESCAPES);
	}
}

void tp_uri_write_host(struct tp_writer *writer, struct tp_bytes host)
{
	uint8_t *start = writer->next;

	write_unescaped(writer, host, WIDE_ESCAPES);
	for (uint8_t *byte = start; byte < writer->next; byte++)
		*byte = tp_text_lower(*byte);
	while (writer->next > start && writer->next[-1] == '.')
		writer->next--;
}
