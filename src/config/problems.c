#include "config/problems.h"

#include "base/heap.h"
#include "base/log.h"

#include <stdlib.h>

void tp_problems_add(struct tp_problems *problems, char *place, char *message)
{
	problems->items = tp_grow(problems->items, &problems->capacity, problems->count + 1,
				  sizeof(*problems->items));

	struct tp_problem *problem = &problems->items[problems->count++];
	problem->place = place;
	problem->message = message;
}

void tp_problems_log(const struct tp_problems *problems, const char *origin)
{
	for (size_t i = 0; i < problems->count; i++) {
		const struct tp_problem *problem = &problems->items[i];

		if (problem->place[0] == '\0')
			tp_log("%s: %s", origin, problem->message);
		else
			tp_log("%s: %s: %s", origin, problem->place, problem->message);
	}
}

void tp_problems_summarise(const struct tp_problems *problems, struct tp_error *error)
{
	const struct tp_problem *first = &problems->items[0];

	tp_fail(error, "%s%s%s%s", first->place, *first->place ? ": " : "", first->message,
		problems->count > 1 ? " (and more problems)" : "");
}

json_t *tp_problems_to_json(const struct tp_problems *problems)
{
	json_t *array = json_array();

	for (size_t i = 0; i < problems->count; i++) {
		const struct tp_problem *problem = &problems->items[i];

		json_array_append_new(array, json_pack("{ss ss}", "place", problem->place,
						       "message", problem->message));
	}
	return array;
}

void tp_problems_clear(struct tp_problems *problems)
{
	for (size_t i = 0; i < problems->count; i++) {
		free(problems->items[i].place);
		free(problems->items[i].message);
	}
	free(problems->items);
	*problems = (struct tp_problems){0};
}
