#include "config/sign_in_file.h"

#include "base/heap.h"
#include "base/limits.h"
#include "config/state_file.h"
#include "config/user_name.h"

#include <glib.h>
#include <jansson.h>

enum {
	VERSION = 1,
	TEXT_BLOCK = 4096,
};

static struct tp_state_file file_in(const char *state_dir)
{
	return (struct tp_state_file){state_dir, ".", .name = "sign-ins.json"};
}

void tp_sign_ins_clear(struct tp_sign_ins *sign_ins)
{
	for (size_t i = 0; i < sign_ins->count; i++)
		free(sign_ins->items[i].groups.names);
	if (sign_ins->texts)
		g_string_chunk_free(sign_ins->texts);
	free(sign_ins->items);
	*sign_ins = (struct tp_sign_ins){0};
}

void tp_sign_ins_append(struct tp_sign_ins *sign_ins, const struct tp_sign_in *sign_in)
{
	GStringChunk *texts = sign_ins->texts = sign_ins->texts ?: g_string_chunk_new(TEXT_BLOCK);
	struct tp_sign_in copy = *sign_in;

	copy.user = g_string_chunk_insert_const(texts, sign_in->user);
	copy.source = g_string_chunk_insert_const(texts, sign_in->source);
	copy.groups.names = tp_allocate(copy.groups.count, sizeof(char *));
	for (size_t i = 0; i < copy.groups.count; i++)
		copy.groups.names[i] = g_string_chunk_insert_const(texts, sign_in->groups.names[i]);
	tp_name_set_arrange(&copy.groups);
	sign_ins->items =
		tp_grow(sign_ins->items, &sign_ins->capacity, sign_ins->count + 1, sizeof(copy));
	sign_ins->items[sign_ins->count++] = copy;
}

static bool write_sign_in(FILE *stream, const struct tp_sign_in *sign_in)
{
	json_t *groups = json_array();

	for (size_t i = 0; i < sign_in->groups.count; i++)
		json_array_append_new(groups, json_string(sign_in->groups.names[i]));

	json_t *item =
		json_pack("{ss ss so ss sI sI}", "address", tp_address_text(sign_in->address).text,
			  "user", sign_in->user, "groups", groups, "source", sign_in->source,
			  "since", (json_int_t)sign_in->since, "until", (json_int_t)sign_in->until);
	bool is_written = json_dumpf(item, stream, JSON_COMPACT) == 0;

	json_decref(item);
	return is_written;
}

static bool write_sign_ins(FILE *stream, const void *contents)
{
	const struct tp_sign_ins *sign_ins = contents;
	bool is_written = fprintf(stream, "{\"version\": %d, \"sign-ins\": [", VERSION) > 0;

	for (size_t i = 0; is_written && i < sign_ins->count; i++)
		is_written = fputs(i > 0 ? ",\n" : "\n", stream) != EOF &&
			     write_sign_in(stream, &sign_ins->items[i]);
	return is_written && fputs("\n]}\n", stream) != EOF;
}

bool tp_sign_ins_write(const char *state_dir, const struct tp_sign_ins *sign_ins,
		       struct tp_error *error)
{
	return tp_state_file_replace(file_in(state_dir), write_sign_ins, sign_ins, error);
}

static bool read_sign_in(json_t *item, struct tp_sign_ins *sign_ins)
{
	const char *address, *names[TP_MAX_USER_GROUPS];
	struct tp_sign_in sign_in = {.groups.names = names};
	json_int_t since, until;
	json_t *groups;

	if (json_unpack(item, "{ss ss so ss sI sI}", "address", &address, "user", &sign_in.user,
			"groups", &groups, "source", &sign_in.source, "since", &since, "until",
			&until) != 0 ||
	    !tp_address_parse(address, &sign_in.address) || strlen(sign_in.user) >= TP_USER_SIZE ||
	    json_array_size(groups) > TP_MAX_USER_GROUPS)
		return false;
	for (; sign_in.groups.count < json_array_size(groups); sign_in.groups.count++) {
		names[sign_in.groups.count] =
			json_string_value(json_array_get(groups, sign_in.groups.count));
		if (!names[sign_in.groups.count])
			return false;
	}
	sign_in.since = since;
	sign_in.until = until;
	tp_sign_ins_append(sign_ins, &sign_in);
	return true;
}

/* Returns what is wrong with the file, or NULL. */
static const char *read_sign_ins(FILE *stream, struct tp_sign_ins *sign_ins)
{
	json_t *document = json_loadf(stream, 0, NULL);
	json_t *items = json_object_get(document, "sign-ins");
	json_int_t version = json_integer_value(json_object_get(document, "version"));
	bool is_good = version == VERSION && json_is_array(items) &&
		       json_array_size(items) <= TP_MAX_SIGN_INS;

	for (size_t i = 0; is_good && i < json_array_size(items); i++)
		is_good = read_sign_in(json_array_get(items, i), sign_ins);
	json_decref(document);
	if (version > VERSION)
		return "was written by a later version of Turnpike";
	return is_good ? NULL : "is damaged; delete it, and people can sign in anew";
}

bool tp_sign_ins_read(const char *state_dir, struct tp_sign_ins *sign_ins, struct tp_error *error)
{
	FILE *stream;

	*sign_ins = (struct tp_sign_ins){0};
	if (!tp_state_file_open(file_in(state_dir), &stream, error))
		return false;
	if (stream == NULL)
		return true;

	const char *fault = read_sign_ins(stream, sign_ins);

	fclose(stream);
	if (fault == NULL)
		return true;
	tp_sign_ins_clear(sign_ins);
	return tp_state_file_fail(file_in(state_dir), fault, error);
}
