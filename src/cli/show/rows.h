/* Prints an array of JSON objects as a table, from a description of its columns. */
#pragma once

#include "cli/table.h"

#include <jansson.h>

struct tp_field {
	struct tp_column column; /* A NULL title ends the list. */
	/* The member to show, and the member of that if it is an object. Null reads "-". */
	const char *key, *inner_key;
	void (*add)(struct tp_table *table, const json_t *row); /* Or this fills the cell. */
};

/* Without rows it prints the line `if_empty`. */
void tp_print_rows(const json_t *rows, const struct tp_field *fields, const char *if_empty);
