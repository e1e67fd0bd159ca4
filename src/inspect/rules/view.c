#include "inspect/rules/view.h"

#include "base/heap.h"
#include "inspect/rules/book.h"
#include "inspect/rules/storage.h"

#include <stdlib.h>
#include <string.h>

static void add(struct tp_views *views, struct tp_view view)
{
	views->items = tp_grow(views->items, &views->capacity, views->count + 1, sizeof(view));
	views->items[views->count++] = view;
}

void tp_views_start(struct tp_views *views)
{
	for (enum tp_field_name field = 0; field < TP_FIELDS; field++)
		add(views, (struct tp_view){.field = field});
}

void tp_views_clear(struct tp_views *views)
{
	free(views->items);
}

static bool are_equal(const struct tp_transform *a, const struct tp_transform *b)
{
	return a->kind == b->kind && a->regex == b->regex && a->key.size == b->key.size &&
	       (a->key.size == 0 || memcmp(a->key.data, b->key.data, a->key.size) == 0);
}

bool tp_views_derive(struct tp_views *views, tp_view_id *view, struct tp_transform transform,
		     struct tp_error *error)
{
	struct tp_view parent = views->items[*view];

	for (size_t i = TP_FIELDS; i < views->count; i++) {
		if (views->items[i].parent == *view &&
		    are_equal(&views->items[i].transform, &transform)) {
			*view = (tp_view_id)i;
			return true;
		}
	}
	if (parent.transform_count == TP_MAX_TRANSFORMS)
		return tp_fail(error, "a buffer takes at most %d transforms", TP_MAX_TRANSFORMS);
	if (views->count == TP_MAX_VIEWS)
		return tp_fail(error, "the rules already use %d different buffers", TP_MAX_VIEWS);
	add(views, (struct tp_view){
			   .field = parent.field,
			   .parent = *view,
			   .transform_count = parent.transform_count + 1,
			   .needs_whole = parent.needs_whole || transform.kind >= TP_TO_MD5,
			   .transform = transform,
		   });
	*view = (tp_view_id)(views->count - 1);
	return true;
}

enum tp_field_name tp_view_field(const struct tp_rule_book *book, tp_view_id view)
{
	return book->storage->views.items[view].field;
}

size_t tp_view_room(const struct tp_rule_book *book, tp_view_id view, size_t size)
{
	const struct tp_view *last = &book->storage->views.items[view];

	if (view < TP_FIELDS)
		return size;
	return tp_transform_room(&last->transform, tp_view_room(book, last->parent, size));
}

size_t tp_view_apply(const struct tp_rule_book *book, tp_view_id view, struct tp_bytes field,
		     uint8_t *out)
{
	const struct tp_view *last = &book->storage->views.items[view];

	if (last->transform_count > 1)
		field = (struct tp_bytes){out, tp_view_apply(book, last->parent, field, out)};
	return tp_transform_apply(&last->transform, field, out);
}
