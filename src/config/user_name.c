#include "config/user_name.h"

#include "base/heap.h"
#include "base/limits.h"

#include <glib.h>

static bool is_fit(const char *name)
{
	for (const char *at = name; *at != '\0'; at = g_utf8_next_char(at))
		if (g_unichar_iscntrl(g_utf8_get_char(at)))
			return false;
	return *name != '\0' && strlen(name) < TP_USER_SIZE;
}

/* Either step can call for the other, so normalising comes both first and last. */
char *tp_user_name_fold(const char *name)
{
	if (strlen(name) >= (size_t)4 * TP_USER_SIZE || !g_utf8_validate(name, -1, NULL))
		return NULL;

	g_autofree char *plain = g_utf8_normalize(name, -1, G_NORMALIZE_NFKC);
	g_autofree char *lower = g_utf8_strdown(plain, -1);
	g_autofree char *folded = g_strstrip(g_utf8_normalize(lower, -1, G_NORMALIZE_NFKC));

	return is_fit(folded) ? tp_format("%s", folded) : NULL;
}

static int by_text(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void tp_name_set_arrange(struct tp_name_set *set)
{
	size_t kept = 0;

	if (set->count > 1)
		qsort(set->names, set->count, sizeof(*set->names), by_text);
	for (size_t i = 0; i < set->count; i++)
		if (kept == 0 || strcmp(set->names[kept - 1], set->names[i]) != 0)
			set->names[kept++] = set->names[i];
	set->count = kept;
}

bool tp_name_set_has(const struct tp_name_set *set, const char *name)
{
	return set->count > 0 && bsearch(&name, set->names, set->count, sizeof(name), by_text);
}

bool tp_name_sets_meet(const struct tp_name_set *a, const struct tp_name_set *b)
{
	const struct tp_name_set *few = a->count < b->count ? a : b, *many = few == a ? b : a;

	for (size_t i = 0; i < few->count; i++)
		if (tp_name_set_has(many, few->names[i]))
			return true;
	return false;
}
