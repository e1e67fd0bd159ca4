#include "pipeline/filter/story.h"

#include "base/heap.h"
#include "config/domains/line.h"
#include "inspect/protocol/text.h"
#include "pipeline/filter/verdict.h"

#include <arpa/nameser.h>
#include <stdlib.h>

static void append(char **text, char *more)
{
	char *longer = tp_format("%s%s", *text, more);

	free(*text);
	free(more);
	*text = longer;
}

static char *describe_list(const struct tp_config *config, const struct tp_filter_list *list)
{
	size_t count = list->written.count;
	char *text = count > 0
			     ? tp_format("%zu written %s", count, count == 1 ? "entry" : "entries")
			     : tp_format("%s", list->feeds ? "" : "nothing");

	for (size_t i = 0; i < config->feed_count; i++)
		if (list->feeds >> i & 1)
			append(&text,
			       tp_format("%sfeed/%s", *text ? ", " : "", config->feeds[i].name));
	return text;
}

char *tp_filter_describe(const struct tp_snapshot *snapshot, const struct tp_decision *decision)
{
	struct tp_filters filters = tp_decision_filters(decision);
	char *text = tp_format("of names in HTTP, TLS, QUIC and DNS, it");

	for (unsigned i = 0; i < TP_MOST_FILTERS && filters.each[i]; i++) {
		const struct tp_filter_config *filter = filters.each[i];

		append(&text, tp_format("%s allows ", i > 0 ? ". Another" : ""));
		append(&text, describe_list(snapshot->config, &filter->allow));
		append(&text, tp_format("; then blocks "));
		append(&text, describe_list(snapshot->config, &filter->block));
		append(&text, tp_format("; and %s the rest",
					filter->blocks_by_default ? "blocks" : "allows"));
	}
	return text;
}

/* An international name is spelled as a client would send it. */
static struct tp_url_parts read_host(const char *text, struct tp_url *url)
{
	struct tp_url_parts parts =
		tp_url_split((struct tp_bytes){(const uint8_t *)text, strlen(text)});

	if (tp_domain_entry_parse(parts.authority, url) != NULL)
		tp_url_set_authority(url, parts.authority);
	return parts;
}

bool tp_filter_can_explain(const char *text)
{
	struct tp_url url;

	read_host(text, &url);
	return url.host_size > 0 && !strchr(url.text, TP_ODD_HOST_BYTE);
}

static char *grounds_of(struct tp_filter_verdict verdict)
{
	if (!verdict.entry)
		return tp_format("by default");
	return verdict.feed ? tp_format("by %s in feed/%s", verdict.entry, verdict.feed)
			    : tp_format("by the policy's %s", verdict.entry);
}

char *tp_filter_explain(const struct tp_snapshot *snapshot, struct tp_decision *decision,
			const char *text)
{
	struct tp_filter filter = {tp_decision_filters(decision), &snapshot->lists};
	struct tp_url url;
	struct tp_url_parts parts = read_host(text, &url);

	if (!tp_decision_filter(decision) || !tp_has_ports(decision->protocol))
		return tp_format("no filter applies");

	bool is_query = decision->translation.endpoints.destination_port == NS_DEFAULTPORT;
	bool is_request = !is_query && decision->protocol == IPPROTO_TCP &&
			  (parts.scheme.size > 0 ? tp_text_is(parts.scheme, TP_BYTES("http"))
						 : parts.path.size > 0);

	if (is_request)
		tp_url_add_path(&url, parts.path);

	struct tp_filter_verdict verdict =
		is_query ? tp_filter_judge_query(&filter, &url) : tp_filter_judge(&filter, &url);
	char *story = tp_format("a %s for %s is %s ",
				is_query     ? "query"
				: is_request ? "request"
					     : "handshake",
				url.text, verdict.is_blocked ? "blocked" : "allowed");

	append(&story, grounds_of(verdict));
	if (decision->unsettled.awaits_application)
		append(&story, tp_format(", unless its application brings another verdict"));
	if (verdict.is_blocked)
		decision->verdict = TP_DROP_FILTER;
	return story;
}
