#include "cli/table.h"

#include "base/heap.h"
#include "cli/text.h"

#include <stdlib.h>
#include <string.h>

enum {
	GAP = 2
};

struct tp_table {
	FILE *out;
	const struct tp_column *columns;
	size_t column_count;
	size_t *widths;
	char **cells;
	size_t cell_count, cell_capacity;
};

static size_t count_characters(const char *utf8)
{
	size_t count = 0;

	for (; *utf8; utf8++)
		count += (*utf8 & 0xc0) != 0x80;
	return count;
}

struct tp_table *tp_table_create(FILE *out, const struct tp_column *columns, size_t column_count)
{
	struct tp_table *table = tp_allocate(1, sizeof(*table));

	table->out = out;
	table->columns = columns;
	table->column_count = column_count;
	table->widths = tp_allocate(column_count, sizeof(*table->widths));
	for (size_t i = 0; columns[0].title && i < column_count; i++)
		tp_table_add(table, "%s", columns[i].title);
	return table;
}

struct tp_table *tp_table_of_labels(FILE *out)
{
	static const struct tp_column columns[] = {{NULL, TP_LEFT}, {NULL, TP_LEFT}};

	return tp_table_create(out, columns, TP_COUNT(columns));
}

void tp_table_add(struct tp_table *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = tp_format_list(format, arguments);
	va_end(arguments);

	char *cell = tp_escape_controls(text);
	size_t *width = &table->widths[table->cell_count % table->column_count];

	if (*width < count_characters(cell))
		*width = count_characters(cell);
	table->cells = tp_grow(table->cells, &table->cell_capacity, table->cell_count + 1,
			       sizeof(*table->cells));
	table->cells[table->cell_count++] = cell;
	free(text);
}

/* Spaces are owed until text follows them, so no line ends in any. */
static void print_row(const struct tp_table *table, char *const *cells)
{
	size_t spaces = 0;

	for (size_t i = 0; i < table->column_count; i++) {
		size_t slack = table->widths[i] - count_characters(cells[i]);
		size_t before = table->columns[i].alignment == TP_RIGHT ? slack : 0;

		spaces += before;
		if (*cells[i]) {
			fprintf(table->out, "%*s%s", (int)spaces, "", cells[i]);
			spaces = 0;
		}
		spaces += slack - before + GAP;
	}
	fputc('\n', table->out);
}

void tp_table_flush(struct tp_table *table)
{
	for (size_t i = 0; i + table->column_count <= table->cell_count; i += table->column_count)
		print_row(table, &table->cells[i]);
	while (table->cell_count > 0)
		free(table->cells[--table->cell_count]);
}

void tp_table_finish(struct tp_table *table)
{
	tp_table_flush(table);
	free(table->cells);
	free(table->widths);
	free(table);
}
