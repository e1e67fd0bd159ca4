#include "config/block_file.h"

#include "base/heap.h"
#include "config/list_line.h"
#include "config/state_file.h"

#include <stdlib.h>

enum {
	VERSION = 1,
};

static struct tp_state_file file_in(const char *state_dir)
{
	return (struct tp_state_file){state_dir, ".", .name = "blocks.json"};
}

void tp_blocks_clear(struct tp_blocks *blocks)
{
	free(blocks->items);
	*blocks = (struct tp_blocks){0};
}

void tp_blocks_append(struct tp_blocks *blocks, struct tp_block block)
{
	blocks->items = tp_grow(blocks->items, &blocks->capacity, blocks->count + 1, sizeof(block));
	blocks->items[blocks->count++] = block;
}

int64_t tp_blocks_lapse(struct tp_blocks *blocks, int64_t now)
{
	int64_t next_end = 0;
	size_t kept = 0;

	for (size_t i = 0; i < blocks->count; i++) {
		int64_t until = blocks->items[i].until;

		if (until != 0 && until <= now)
			continue;
		if (until != 0 && (next_end == 0 || until < next_end))
			next_end = until;
		blocks->items[kept++] = blocks->items[i];
	}
	blocks->count = kept;
	return next_end;
}

struct tp_address_list tp_blocks_to_list(const struct tp_blocks *blocks)
{
	struct tp_address_list_builder builder = {0};

	for (size_t i = 0; i < blocks->count; i++) {
		struct tp_prefix prefix = blocks->items[i].prefix;

		tp_address_list_add(
			&builder, prefix.address.family,
			(struct tp_range){tp_prefix_first(prefix), tp_prefix_last(prefix)});
	}
	return tp_address_list_finish(&builder);
}

static bool write_blocks(FILE *stream, const void *contents)
{
	const struct tp_blocks *blocks = contents;
	json_t *items = json_array();

	for (size_t i = 0; i < blocks->count; i++) {
		const struct tp_block *block = &blocks->items[i];

		json_array_append_new(items, json_pack("{ss sI sI}", "prefix",
						       tp_prefix_text(block->prefix).text, "since",
						       (json_int_t)block->since, "until",
						       (json_int_t)block->until));
	}

	json_t *document = json_pack("{si so}", "version", VERSION, "blocks", items);
	bool written =
		json_dumpf(document, stream, JSON_INDENT(1)) == 0 && fputc('\n', stream) != EOF;
	json_decref(document);
	return written;
}

bool tp_blocks_write(const char *state_dir, const struct tp_blocks *blocks, struct tp_error *error)
{
	return tp_state_file_replace(file_in(state_dir), write_blocks, blocks, error);
}

static bool read_block(json_t *item, struct tp_blocks *blocks)
{
	struct tp_prefix prefix;
	json_int_t since, until;
	const char *text;

	if (json_unpack(item, "{ss sI sI}", "prefix", &text, "since", &since, "until", &until) !=
		    0 ||
	    !tp_prefix_parse(text, &prefix) || prefix.address.value != tp_prefix_first(prefix))
		return false;
	tp_blocks_append(blocks, (struct tp_block){tp_prefix_unmapped(prefix), since, until});
	return true;
}

/* Returns what is wrong with the file, or NULL. */
static const char *read_blocks(FILE *stream, struct tp_blocks *blocks)
{
	json_t *document = json_loadf(stream, 0, NULL),
	       *items = json_object_get(document, "blocks");
	json_int_t version = json_integer_value(json_object_get(document, "version"));
	bool good = version == VERSION && json_is_array(items) &&
		    json_array_size(items) <= TP_MAX_BLOCKS;

	for (size_t i = 0; good && i < json_array_size(items); i++)
		good = read_block(json_array_get(items, i), blocks);
	json_decref(document);
	if (version > VERSION)
		return "was written by a later version of Turnpike";
	return good ? NULL : "is damaged; mend it, or delete it and block anew";
}

bool tp_blocks_read(const char *state_dir, struct tp_blocks *blocks, struct tp_error *error)
{
	FILE *stream;

	*blocks = (struct tp_blocks){0};
	if (!tp_state_file_open(file_in(state_dir), &stream, error))
		return false;
	if (stream == NULL)
		return true;

	const char *fault = read_blocks(stream, blocks);
	fclose(stream);
	if (fault == NULL)
		return true;
	tp_blocks_clear(blocks);
	return tp_state_file_fail(file_in(state_dir), fault, error);
}
