/* The views of one book. Each is a field as it is, or one transform of an earlier view. */
#pragma once

#include "inspect/rules/rule.h"
#include "inspect/rules/transform.h"

enum {
	TP_MAX_VIEWS = 1024,
	TP_MAX_TRANSFORMS = 16, /* Of one view. */
};

struct tp_view {
	enum tp_field_name field;
	tp_view_id parent;
	uint8_t transform_count;
	bool needs_whole;
	struct tp_transform transform;
};

struct tp_views {
	struct tp_view *items;
	size_t count, capacity;
};

void tp_views_start(struct tp_views *views);
void tp_views_clear(struct tp_views *views);
/* Replaces `view` by its transform. What `transform` points at must last as long as the views. */
bool tp_views_derive(struct tp_views *views, tp_view_id *view, struct tp_transform transform,
		     struct tp_error *error);
