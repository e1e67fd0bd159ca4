#include "cli/users/account_csv.h"

#include "base/heap.h"
#include "base/text_file.h"
#include "config/account.h"
#include "config/user_name.h"

#include <csv.h>
#include <glib.h>

enum column {
	USER,
	PASSWORD,
	HASH,
	GROUPS,
	COLUMNS,
};

enum {
	LAST_HEADER_LINE = 20
};

struct reader {
	size_t line, row_line;
	json_t *cells; /* Of the row so far. */
	bool has_header, has_failed;
	size_t width, places[COLUMNS]; /* SIZE_MAX for a column that is not there. */
	json_t *accounts, *ignored, *lines; /* The last has each user's line. */
	struct tp_error *error;
};

/* Only the letters of a title count. */
static enum column column_of(const char *title)
{
	static const struct {
		const char *title;
		enum column column;
	} known[] = {
		{"user", USER}, {"username", USER},     {"login", USER},    {"password", PASSWORD},
		{"hash", HASH}, {"passwordhash", HASH}, {"groups", GROUPS}, {"group", GROUPS},
	};
	g_autoptr(GString) letters = g_string_new("");

	for (; *title != '\0'; title++)
		if (g_ascii_isalnum(*title))
			g_string_append_c(letters, g_ascii_tolower(*title));
	for (size_t i = 0; i < TP_COUNT(known); i++)
		if (strcmp(known[i].title, letters->str) == 0)
			return known[i].column;
	return COLUMNS;
}

static const char *cell(const struct reader *reader, size_t place)
{
	return json_string_value(json_array_get(reader->cells, place)) ?: "";
}

static bool read_header(struct reader *reader, struct tp_error *error)
{
	const char *repeated = NULL;
	size_t *places = reader->places;

	memset(places, 0xff, sizeof(reader->places));
	json_array_clear(reader->ignored);
	reader->width = json_array_size(reader->cells);
	for (size_t i = 0; i < reader->width; i++) {
		enum column column = column_of(cell(reader, i));

		if (column != COLUMNS && places[column] != SIZE_MAX)
			repeated = cell(reader, i);
		else if (column != COLUMNS)
			places[column] = i;
		else if (*cell(reader, i))
			json_array_append(reader->ignored, json_array_get(reader->cells, i));
	}
	reader->has_header = places[USER] != SIZE_MAX &&
			     (places[PASSWORD] != SIZE_MAX || places[HASH] != SIZE_MAX);
	return !reader->has_header || !repeated ||
	       tp_fail(error, "the column \"%.40s\" repeats another", repeated);
}

static json_t *split_groups(const char *text, struct tp_error *error)
{
	g_auto(GStrv) names = g_strsplit_set(text, ",;|\r\n", -1);
	json_auto_t *groups = json_array();

	for (char **name = names; *name; name++)
		if (*g_strstrip(*name))
			json_array_append_new(groups, json_string(*name));
	return tp_groups_fold(groups, error);
}

static bool check_password(const char *password, const char *hash, struct tp_error *error)
{
	if (!*password == !*hash)
		return tp_fail(error,
			       *hash ? "it has both a password and a hash" : "it has no password");
	if (g_str_has_prefix(password, "$argon2"))
		return tp_fail(error, "a hash belongs in a column named password-hash");
	if (strlen(password) > TP_LONGEST_PASSWORD || strpbrk(password, "\r\n"))
		return tp_fail(error, "a password must be one line of at most %d bytes",
			       TP_LONGEST_PASSWORD);
	return !*hash || tp_password_hash_is_fit(hash) ||
	       tp_fail(error, "the hash must be " TP_HASH_RULE);
}

static bool read_account(struct reader *reader, struct tp_error *error)
{
	const char *password = cell(reader, reader->places[PASSWORD]);
	const char *hash = cell(reader, reader->places[HASH]);
	json_auto_t *user = tp_user_name_json(cell(reader, reader->places[USER]));
	json_auto_t *groups = split_groups(cell(reader, reader->places[GROUPS]), error);

	for (size_t i = reader->width; i < json_array_size(reader->cells); i++)
		if (*cell(reader, i))
			return tp_fail(error, "it has more cells than the header; a cell with the "
					      "separator in it, such as a hash, needs quotes");
	if (!user)
		return tp_fail(error, "the user's name must be " TP_USER_NAME_RULE);

	const json_t *earlier = json_object_get(reader->lines, json_string_value(user));

	if (earlier)
		return tp_fail(error, "this user is on line %lld too", json_integer_value(earlier));
	if (json_array_size(reader->accounts) == TP_MAX_ACCOUNTS)
		return tp_fail(error, "there can be at most %d accounts", TP_MAX_ACCOUNTS);
	if (!groups || !check_password(password, hash, error))
		return false;
	json_object_set_new(reader->lines, json_string_value(user),
			    json_integer((json_int_t)reader->row_line));
	json_array_append_new(reader->accounts,
			      json_pack("{sO ss sO*}", "user", user,
					*hash ? "password-hash" : "password",
					*hash ? hash : password, "groups",
					reader->places[GROUPS] != SIZE_MAX ? groups : NULL));
	return true;
}

static bool is_blank(const struct reader *reader)
{
	for (size_t i = 0; i < json_array_size(reader->cells); i++)
		if (*cell(reader, i))
			return false;
	return true;
}

static void on_cell(void *text, size_t size, void *argument)
{
	struct reader *reader = argument;

	json_array_append_new(reader->cells, json_stringn(size > 0 ? text : "", size));
}

static void on_row(int end, void *argument)
{
	struct reader *reader = argument;
	struct tp_error error;

	(void)end;
	if (!reader->has_failed && !is_blank(reader) &&
	    !(reader->has_header ? read_account(reader, &error) : read_header(reader, &error)))
		reader->has_failed =
			!tp_fail(reader->error, "line %zu: %s", reader->row_line, error.text);
	json_array_clear(reader->cells);
	reader->row_line = reader->line + 1;
}

static int is_space(unsigned char character)
{
	return character == ' ';
}

/* Returns whether the text has a header with this separator. */
static bool parse(struct reader *reader, const char *text, char separator)
{
	struct csv_parser parser;
	bool is_sound = true;

	csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
	csv_set_delim(&parser, (unsigned char)separator);
	csv_set_space_func(&parser, is_space);
	json_array_clear(reader->cells);
	reader->row_line = 1;
	for (reader->line = 1; *text && is_sound && !reader->has_failed &&
			       (reader->has_header || reader->line <= LAST_HEADER_LINE);
	     reader->line++) {
		size_t size = strcspn(text, "\r\n");

		size += g_str_has_prefix(text + size, "\r\n") ? 2 : text[size] != '\0';
		is_sound = csv_parse(&parser, text, size, on_cell, on_row, reader) == size;
		text += size;
	}
	is_sound = is_sound && csv_fini(&parser, on_cell, on_row, reader) == 0;
	csv_free(&parser);
	if (!is_sound && reader->has_header && !reader->has_failed)
		reader->has_failed =
			!tp_fail(reader->error,
				 "line %zu: a quote is out of place; put a cell that has "
				 "one in quotes, and double it",
				 reader->row_line);
	return reader->has_header;
}

/* From GLib's heap. */
static char *decode(const char *bytes, size_t size, struct tp_error *error)
{
	g_autofree char *whole = tp_text_without_mark(bytes, &size);
	const char *text = whole, *end = text;
	size_t line = 1;

	if (whole && g_utf8_validate_len(whole, size, &end))
		return g_steal_pointer(&whole);
	for (; text < end; text++)
		line += *text == '\n';
	tp_fail(error, "line %zu: this is not UTF-8; save the file as \"CSV UTF-8\"", line);
	return NULL;
}

json_t *tp_account_csv_read(const char *bytes, size_t size, struct tp_error *error)
{
	g_autofree char *text = decode(bytes, size, error);
	json_auto_t *cells = json_array(), *accounts = json_array(), *ignored = json_array();
	json_auto_t *lines = json_object();
	struct reader reader = {.cells = cells,
				.accounts = accounts,
				.ignored = ignored,
				.lines = lines,
				.error = error};

	if (!text)
		return NULL;
	if (!parse(&reader, text, ',') && !parse(&reader, text, ';') && !parse(&reader, text, '\t'))
		tp_fail(error, "line 1: there is no header, such as user,password,groups");
	else if (!reader.has_failed && json_array_size(accounts) == 0)
		tp_fail(error, "there is no account below the header");
	else if (!reader.has_failed)
		return json_pack("{sO sO}", "accounts", accounts, "ignored", ignored);
	return NULL;
}
