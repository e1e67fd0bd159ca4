#include "cli/show/rows.h"

#include "base/heap.h"
#include "cli/query.h"

#include <stdlib.h>

static void add_member(struct tp_table *table, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	if (json_is_integer(value)) {
		tp_table_add(table, "%lld", json_integer_value(value));
	} else if (json_is_real(value)) {
		tp_table_add(table, "%.1f", json_real_value(value));
	} else if (json_is_array(value)) {
		char *list = tp_list_at(object, key);

		tp_table_add(table, "%s", list);
		free(list);
	} else {
		tp_table_add(table, "%s", tp_text_at(object, key));
	}
}

static void add_row(struct tp_table *table, const json_t *row, const struct tp_field *fields)
{
	for (const struct tp_field *field = fields; field->column.title; field++) {
		if (field->add)
			field->add(table, row);
		else if (field->inner_key)
			add_member(table, json_object_get(row, field->key), field->inner_key);
		else
			add_member(table, row, field->key);
	}
}

void tp_print_rows(const json_t *rows, const struct tp_field *fields, const char *if_empty)
{
	size_t count = 0, index;
	const json_t *row;

	if (json_array_size(rows) == 0) {
		puts(if_empty);
		return;
	}
	while (fields[count].column.title)
		count++;

	struct tp_column *columns = tp_allocate(count, sizeof(*columns));

	for (size_t i = 0; i < count; i++)
		columns[i] = fields[i].column;

	struct tp_table *table = tp_table_create(stdout, columns, count);

	json_array_foreach (rows, index, row)
		add_row(table, row, fields);
	tp_table_finish(table);
	free(columns);
}
