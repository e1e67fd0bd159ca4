#include "inspect/engine/scanner.h"

#include "base/heap.h"

#include <stdlib.h>

enum {
	SCRATCH_LIMIT = 64 << 20
};

/* The latest result of a view, which many rules will ask for. */
struct tp_transformed {
	struct tp_bytes field;
	uint64_t generation;
	struct tp_buffer result;
};

struct tp_scanner *tp_scanner_create(const struct tp_rule_book *book,
				     const struct tp_databases *databases)
{
	struct tp_scanner *scanner = tp_allocate_lines(sizeof(*scanner));

	scanner->book = book;
	scanner->matcher = tp_matcher_create();
	scanner->views = tp_allocate(book->view_count, sizeof(*scanner->views));
	scanner->budget.limit = SCRATCH_LIMIT;
	scanner->generation = 1;
	if (tp_databases_make_scratch(databases, &scanner->scratch))
		return scanner;
	tp_scanner_destroy(scanner);
	return NULL;
}

void tp_scanner_destroy(struct tp_scanner *scanner)
{
	if (!scanner)
		return;
	for (size_t i = 0; i < scanner->book->view_count; i++)
		tp_buffer_clear(&scanner->views[i].result, &scanner->budget);
	tp_buffer_clear(&scanner->packet_leads, &scanner->budget);
	tp_matcher_destroy(scanner->matcher);
	hs_free_scratch(scanner->scratch);
	free(scanner->views);
	free(scanner);
}

bool tp_scanner_view(struct tp_scanner *scanner, tp_view_id view, struct tp_bytes *bytes)
{
	struct tp_transformed *own = &scanner->views[view];

	if (view < TP_FIELDS)
		return true;
	if (own->generation != scanner->generation || own->field.data != bytes->data ||
	    own->field.size != bytes->size) {
		own->generation = own->result.size = 0;
		if (!tp_buffer_reserve(&own->result, &scanner->budget,
				       tp_view_room(scanner->book, view, bytes->size) + 1))
			return false;
		own->result.size =
			(uint32_t)tp_view_apply(scanner->book, view, *bytes, own->result.data);
		own->field = *bytes;
		own->generation = scanner->generation;
	}
	*bytes = tp_buffer_bytes(&own->result);
	return true;
}
