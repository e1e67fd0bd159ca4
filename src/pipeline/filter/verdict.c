#include "pipeline/filter/verdict.h"

typedef const char *search(const struct tp_domain_list *list, const struct tp_url *url);

static bool find(const struct tp_filter_list *list, const struct tp_lists *lists, search *look,
		 const struct tp_url *url, struct tp_filter_verdict *verdict)
{
	verdict->entry = look(&list->written, url);
	for (uint64_t left = list->feeds; left != 0 && !verdict->entry; left &= left - 1) {
		const struct tp_list *feed = tp_observe(lists->feeds[__builtin_ctzll(left)]);

		verdict->entry = feed ? look(&feed->domains, url) : NULL;
		if (verdict->entry)
			verdict->feed = feed->name;
	}
	return verdict->entry != NULL;
}

static const char *match_or_beside(const struct tp_domain_list *list, const struct tp_url *url)
{
	return tp_domain_list_match(list, url) ?: tp_domain_list_url_beside(list, url);
}

static struct tp_filter_verdict judge(const struct tp_filter *filter, const struct tp_url *url,
				      search *allows, search *blocks)
{
	const struct tp_filter_config *const *each = filter->configs.each;
	struct tp_filter_verdict verdict = {0};

	for (unsigned i = 0; i < TP_MOST_FILTERS && each[i] && !verdict.is_blocked; i++) {
		verdict.feed = NULL;
		verdict.is_blocked = !find(&each[i]->allow, filter->lists, allows, url, &verdict) &&
				     (find(&each[i]->block, filter->lists, blocks, url, &verdict) ||
				      each[i]->blocks_by_default);
	}
	return verdict;
}

/* An ambiguous path may lead anywhere on its host. */
struct tp_filter_verdict tp_filter_judge(const struct tp_filter *filter, const struct tp_url *url)
{
	return judge(filter, url, tp_domain_list_match,
		     url->is_ambiguous ? match_or_beside : tp_domain_list_match);
}

struct tp_filter_verdict tp_filter_judge_query(const struct tp_filter *filter,
					       const struct tp_url *name)
{
	return judge(filter, name, match_or_beside, tp_domain_list_match);
}
