/* Aligned tables for people to read. Control characters in a cell are escaped, so that text from a
 * configuration or a packet can neither drive the terminal nor forge a row.
 *
 * A long table is printed in parts, and holds only the rows since the last. Columns never narrow,
 * so the parts line up unless a later one has a wider cell. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct tp_table;

enum tp_alignment {
	TP_LEFT,
	TP_RIGHT,
};

struct tp_column {
	const char *title; /* NULL in the first column gives a table without a heading. */
	enum tp_alignment alignment;
};

/* Borrows `columns`. */
struct tp_table *tp_table_create(FILE *out, const struct tp_column *columns, size_t column_count);
/* One without a heading, whose rows are a label and a value. */
struct tp_table *tp_table_of_labels(FILE *out);
/* Fills the next cell, row by row. */
void tp_table_add(struct tp_table *table, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Prints the rows so far, which must be whole. */
void tp_table_flush(struct tp_table *table);
/* Prints the rest and frees the table. */
void tp_table_finish(struct tp_table *table);
