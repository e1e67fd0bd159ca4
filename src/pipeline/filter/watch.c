#include "pipeline/filter/watch.h"

#include "pipeline/inspection/interject.h"
#include "pipeline/report.h"

#include <rte_string_fns.h>

void tp_filter_report(struct tp_visit *visit, const struct tp_url *url,
		      struct tp_filter_verdict verdict)
{
	struct tp_event event;

	tp_visit_count(visit, TP_TALLY_FILTERED);
	tp_visit_describe(visit, TP_EVENT_FILTER, &event);
	event.direction = TP_TO_SERVER;
	rte_strscpy(event.filter.name, url->text, sizeof(event.filter.name));
	rte_strscpy(event.filter.feed, verdict.feed ?: "", sizeof(event.filter.feed));
	tp_report_event(&visit->core->role, &event);
}

void tp_filter_refuse(struct tp_visit *visit, struct tp_bytes last_words)
{
	tp_visit_finish(visit, TP_INSPECTOR_FILTER);
	tp_visit_condemn(visit, TP_DROP_FILTER);
	tp_interject(visit, last_words);
}
