#include "config/nearest.h"

#include "base/limits.h"
#include "config/bounds.h"
#include "config/report.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

enum {
	WORK_BUDGET = 30000000, /* Pairs of letters compared: about a tenth of a second. */
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

unsigned tp_edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	unsigned cost[TP_NAME_SIZE][TP_NAME_SIZE];

	for (unsigned j = 0; j <= b_length; j++)
		cost[0][j] = j;
	for (unsigned i = 1; i <= a_length; i++) {
		cost[i][0] = i;
		for (unsigned j = 1; j <= b_length; j++) {
			unsigned replace = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
			unsigned best = MIN(replace, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);

			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

struct tp_nearest tp_nearest_start(const struct tp_node *node, const char *wrong)
{
	return (struct tp_nearest){.node = node, .wrong = wrong, .distance = UINT_MAX};
}

bool tp_nearest_consider(struct tp_nearest *search, const char *candidate)
{
	struct tp_report *report = search->node->report;
	size_t wrong_length = strnlen(search->wrong, TP_NAME_SIZE - 1);
	size_t length = strnlen(candidate, TP_NAME_SIZE - 1);

	report->search_work += (wrong_length + 1) * (length + 1);
	if (report->search_work > WORK_BUDGET || report->count >= TP_MAX_PROBLEMS) {
		search->best = NULL; /* The best of some candidates would mislead. */
		return false;
	}

	unsigned distance = tp_edit_distance(search->wrong, wrong_length, candidate, length);
	if (distance < search->distance) {
		search->best = candidate;
		search->distance = distance;
	}
	return true;
}

bool tp_nearest_is_close(const struct tp_nearest *search)
{
	return search->best != NULL && search->distance <= strnlen(search->wrong, TP_NAME_SIZE) / 2;
}

bool tp_nearest_complain(const struct tp_nearest *search, const char *kind)
{
	const char *wrong = search->wrong, *best = search->best;

	if (best == NULL)
		return tp_complain(search->node, "unknown %s \"%s\"", kind, wrong);
	if (!tp_nearest_is_close(search))
		return tp_complain(search->node, "unknown %s \"%s\"; the nearest is \"%s\"", kind,
				   wrong, best);
	return tp_complain(search->node, "unknown %s \"%s\"; did you mean \"%s\"?", kind, wrong,
			   best);
}
