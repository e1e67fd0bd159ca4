#include "inspect/protocol/tls/hello.h"

#include "inspect/protocol/cursor.h"

enum {
	RANDOM_BYTES = 32,
	HOST_NAME = 0,
	SSL_3 = 0x0300,
	TLS_1_3 = 0x0304,
	DRAFT_OF_1_3 = 0x7f00,
	FACEBOOK_DRAFT_OF_1_3 = 0xfb00,
	FIRST_DRAFT_LIKE_1_3 = DRAFT_OF_1_3 + 22,
};

enum extension_type {
	SERVER_NAME = 0,
	SUPPORTED_GROUPS = 10,
	POINT_FORMATS = 11,
	SUPPORTED_VERSIONS = 43,
};

struct extension {
	uint16_t type;
	struct tp_cursor body;
};

static bool take_extension(struct tp_cursor *list, struct extension *extension)
{
	extension->type = tp_cursor_number(list, 2);
	extension->body = (struct tp_cursor){.rest = tp_cursor_counted(list, 2)};
	return !list->has_failed;
}

/* The first of its type. If there is none, it is empty. */
static struct tp_cursor find_extension(const struct tp_hello *hello, enum extension_type type)
{
	struct tp_cursor list = {.rest = hello->extensions};
	struct extension extension;

	while (take_extension(&list, &extension))
		if (extension.type == type)
			return extension.body;
	return list;
}

static struct tp_bytes host_name_in(struct tp_cursor names)
{
	tp_cursor_take(&names, 2);
	while (names.rest.size > 0) {
		bool is_host = tp_cursor_number(&names, 1) == HOST_NAME;
		struct tp_bytes name = tp_cursor_counted(&names, 2);

		if (is_host && name.size > 0)
			return name;
	}
	return TP_ABSENT;
}

static bool is_version(uint16_t number)
{
	uint16_t family = number & 0xff00;

	return (number >= SSL_3 && number <= TLS_1_3) || family == DRAFT_OF_1_3 ||
	       family == FACEBOOK_DRAFT_OF_1_3;
}

static uint16_t version_of(const struct tp_hello *hello)
{
	struct tp_cursor versions = find_extension(hello, SUPPORTED_VERSIONS);

	if (hello->direction == TP_TO_SERVER)
		versions.rest = tp_cursor_counted(&versions, 1);
	while (versions.rest.size > 0) {
		uint16_t version = tp_cursor_number(&versions, 2);

		if (is_version(version))
			return version;
	}
	return hello->legacy_version;
}

struct tp_hello tp_hello_parse(struct tp_bytes body, enum tp_direction direction)
{
	struct tp_cursor cursor = {.rest = body};
	struct tp_hello hello = {direction, .legacy_version = tp_cursor_number(&cursor, 2)};

	hello.random = tp_cursor_take(&cursor, RANDOM_BYTES);
	if (direction == TP_TO_SERVER) {
		tp_cursor_counted(&cursor, 1); /* The session. */
		hello.ciphers = tp_cursor_counted(&cursor, 2);
		tp_cursor_counted(&cursor, 1); /* The methods of compression. */
	} else if (hello.legacy_version > DRAFT_OF_1_3 &&
		   hello.legacy_version < FIRST_DRAFT_LIKE_1_3) {
		hello.ciphers = tp_cursor_take(&cursor, 2);
	} else {
		tp_cursor_counted(&cursor, 1);
		hello.ciphers = tp_cursor_take(&cursor, 2);
		tp_cursor_take(&cursor, 1);
	}

	size_t extensions_size = tp_cursor_number(&cursor, 2);

	hello.extensions = tp_bytes_first(cursor.rest, extensions_size);
	hello.version = version_of(&hello);
	if (direction == TP_TO_SERVER)
		hello.server_name = host_name_in(find_extension(&hello, SERVER_NAME));
	return hello;
}

bool tp_hello_is_retry(const struct tp_hello *hello)
{
	static const uint8_t mark[RANDOM_BYTES] = {
		0xcf, 0x21, 0xad, 0x74, 0xe5, 0x9a, 0x61, 0x11, 0xbe, 0x1d, 0x8c,
		0x02, 0x1e, 0x65, 0xb8, 0x91, 0xc2, 0xa2, 0x11, 0x16, 0x7a, 0xbb,
		0x8c, 0x5e, 0x07, 0x9e, 0x09, 0xe2, 0xc8, 0xa8, 0x33, 0x9c,
	};

	return hello->random.data && memcmp(hello->random.data, mark, sizeof(mark)) == 0;
}

/* Clients pick the values of RFC 8701 at random, so a fingerprint leaves them out. */
static void write_item(struct tp_writer *writer, uint16_t number)
{
	if ((number & 0x0f0f) == 0x0a0a && number >> 8 == (number & 0xff))
		return;
	if (writer->next[-1] != ',')
		tp_write_byte(writer, '-');
	tp_write_decimal(writer, number);
}

static void write_list(struct tp_writer *writer, struct tp_bytes list, size_t item_size)
{
	tp_write_byte(writer, ',');
	for (size_t i = 0; i + item_size <= list.size; i += item_size)
		write_item(writer, tp_big_endian(list.data + i, item_size));
}

struct tp_bytes tp_hello_ja3(const struct tp_hello *hello, struct tp_draft *draft)
{
	struct tp_cursor groups = find_extension(hello, SUPPORTED_GROUPS);
	struct tp_cursor formats = find_extension(hello, POINT_FORMATS);
	struct tp_cursor list = {.rest = hello->extensions};
	struct extension extension;
	struct tp_writer writer;
	/* No byte of a list takes more than four as text. */
	size_t most = sizeof("65535,,,,") +
		      4 * (hello->ciphers.size + groups.rest.size + formats.rest.size);

	for (struct tp_cursor each = list; take_extension(&each, &extension);)
		most += sizeof("65535");
	if (!hello->ciphers.data || !tp_draft_start_writing(draft, most, &writer))
		return TP_ABSENT;
	tp_write_decimal(&writer, hello->legacy_version);
	write_list(&writer, hello->ciphers, 2);
	tp_write_byte(&writer, ',');
	while (take_extension(&list, &extension))
		write_item(&writer, extension.type);
	if (hello->direction == TP_TO_SERVER) {
		write_list(&writer, tp_cursor_counted(&groups, 2), 2);
		write_list(&writer, tp_cursor_counted(&formats, 1), 1);
	}
	return tp_written(&writer);
}
